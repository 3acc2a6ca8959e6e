import pytest
from msgspec.structs import replace

from higgle.store.store import Store
from higgle.world.desk.desk_runner import DeskRunner
from protocol.errors import InputError
from supplier_agents.quote_desk.contracts import required
from tests.model_server import Fails, Says, model_server
from tests.quote_desk import desk, new, rfq

pytestmark = pytest.mark.anyio

PASSES = Says({"findings": []})


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch.setenv) as server:
        yield server


@pytest.fixture
def submit(tmp_path):
    def with_models(*seats, caps=None, **fields):
        seated = replace(desk(**caps or {}), models={seat: {} for seat in seats})
        return DeskRunner(store).submit(seated, rfq(**fields), "someone")

    with Store(tmp_path) as store:
        yield with_models


async def test_models_can_fill_every_seat_and_a_person_still_approves(server, submit):
    names = [clause.name for clause in required(new())]
    drafts = Says({"note": "With pleasure.", "clauses": names})
    server.will(PASSES, Says({"discount_percent": 10}), PASSES, drafts, PASSES)
    quote = await submit("validator", "pricer", "price_critic", "drafter", "contract_critic")
    assert (quote.owner, quote.price.total_minor) == ("sales-owner", 39_600_00)
    assert quote.draft.note == "With pleasure."
    prompts = [seen.body["messages"][0]["content"] for seen in server.seen]
    assert ["margin" in prompt for prompt in prompts] == [False, False, True, False, False]


async def test_a_model_pricer_is_told_its_fault_and_stopped_by_the_token_cap(server, submit):
    server.will(*[Says({"discount_percent": 35})] * 5)
    quote = await submit("pricer")
    assert (quote.owner, quote.cause, quote.price) == ("pricing-super-user", "token_cap", None)
    assert [seen.body["max_tokens"] for seen in server.seen] == [2000, 1460, 920, 380]
    assert "35% off leaves a margin of 0%" in server.seen[1].body["messages"][0]["content"]


async def test_a_model_critic_cannot_clear_what_the_band_refuses(server, submit):
    server.will(*[PASSES] * 3)
    quote = await submit("price_critic", discount="0.3")
    assert (quote.cause, server.seen) == ("reprice_cap", [])


async def test_a_model_critics_objection_counts(server, submit):
    server.will(*[Says({"findings": ["Too\x1b[31m risky."]})] * 4)
    quote = await submit("contract_critic")
    assert (quote.cause, quote.findings[0]) == ("revision_cap", "Too risky.")


@pytest.mark.parametrize(
    ("seat", "step", "role", "cause"),
    [
        ("validator", Says("Looks fine."), "sales-user", "model_invalid_move"),
        ("pricer", Says({"discount_percent": "nan"}), "pricing-super-user", "model_invalid_move"),
        ("drafter", Fails(400), "contracting-super-user", "model_bad_request"),
    ],
)
async def test_a_models_failure_goes_to_the_role_of_its_step(
    server, submit, seat, step, role, cause
):
    server.will(step)
    quote = await submit(seat)
    assert (quote.owner, quote.cause) == (role, cause)


async def test_a_missing_key_is_reported_before_the_quote_begins(server, submit, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        await submit("pricer")
