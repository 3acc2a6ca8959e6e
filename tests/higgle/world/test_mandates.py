import asyncio
import json
import re
from pathlib import Path

import pytest

from higgle import load_scenario
from higgle.operations import purchases, rulings
from higgle.store.log import PurchaseLog
from higgle.store.store import Store
from higgle.world.checks import check
from higgle.world.simulation import Simulation
from protocol.errors import InputError
from scenarios.load import bundled_path
from settlement.rails.memory import MemoryRail
from settlement.rulings import Ruling
from tests.serving import Hosts

FICKLE = """
from itertools import count
from higgle import Decision
prices = count(3600_00)
class Fickle:
    def decide(self, view):
        return Decision.counter(next(prices), terms={"payment_terms": "prepaid"})
"""


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "state") as store:
        yield store


@pytest.fixture
def under(tmp_path):
    """The compressor scenario, with these keys in its supplier's mandate."""

    def load(keys, expires="2099-01-01"):
        mandate = f"    mandate: {{name: Wholesale, expires: {expires}, {keys}}}\n"
        (file := tmp_path / "deal.yaml").write_text(
            bundled_path("compressor").read_text() + mandate
        )
        return check(load_scenario(file))

    return load


def buy(store, scenario):
    return carry_on(store, store.add_purchase(scenario, 0, "local").id)


def carry_on(store, purchase_id):
    return asyncio.run(purchases.run_purchase(store, store.purchase(purchase_id), MemoryRail()))


def rule(store, waiting, approve):
    rulings.rule(store, waiting.approval_id, Ruling("approve" if approve else "reject", "one"))
    return carry_on(store, waiting.purchase_id)


def test_eleven_percent_prepaid_is_paid_once_a_person_approves(cli):
    waiting = cli("run", "compressor").stdout
    (request,) = json.loads(cli("approvals", "list", "--json").stdout)
    assert f"higgle approvals approve {request['id']}" in waiting
    assert (request["side"], request["payment_terms"]) == ("supplier", "prepaid")
    assert json.loads(cli("payments", "--json").stdout) == []
    done = json.loads(cli("approvals", "approve", request["id"], "--json").stdout)
    assert (done["outcome"], done["unit_price"], done["total"]) == (
        "settled",
        "3560.00",
        "42720.00",
    )


def test_after_a_rejection_the_agent_offers_only_its_own_eight_percent(store):
    done = rule(store, buy(store, load_scenario("compressor")), False)
    assert (done.outcome, done.unit_price) == ("ordered", 3680)
    assert store.ledger.reservation(done.deal_id).deal.terms.payment_terms == "net_30"


def test_the_approved_offer_is_sent_though_the_negotiator_would_now_pick_another(store, tmp_path):
    (tmp_path / "fickle.py").write_text(FICKLE)
    plugin = {"suppliers.0.negotiator": f"{tmp_path}/fickle.py:Fickle"}
    waiting = buy(store, load_scenario("compressor", plugin))
    assert carry_on(store, waiting.purchase_id).approval_id == waiting.approval_id
    assert rule(store, waiting, True).transcript[1].unit_price == 3600


def test_a_mandates_uses_run_out_across_purchases(store, under):
    scenario = under("uses: 1, max_discount: 8%, buyers: MAAS cold storage")
    buyer = scenario.buyer.model_copy(update={"quantity": 2})
    first, second = (buy(store, scenario.model_copy(update={"buyer": buyer})) for _ in range(2))
    assert (first.outcome, second.negotiations[0].cause) == ("ordered", "mandate_uses")


def test_a_simulated_supplier_keeps_to_its_narrowest_mandate(under):
    scenario = under("max_discount: 8%, delegations: {name: Desk, max_discount: 6%}")
    log = PurchaseLog(asyncio.run(Simulation(scenario).run(0)).events)
    assert min(one.unit_price for one in log.transcript if one.sender == "supplier") == 3760


@pytest.mark.parametrize(
    "typed", ["2099-03-31", "31.3.2099", "3/31/2099", "31 Mar 2099", "'2099-04-01T00:59:59+01:00'"]
)
def test_a_day_lasts_to_its_end_however_it_is_spelt(under, typed):
    assert under("uses: 1", typed).suppliers[0].mandates[0].expires_at == 4078684799


@pytest.mark.parametrize(
    ("keys", "expires", "problem"),
    [
        ("uses: 1", "01/03/2099", "year first"),
        ("products: []", "2099-01-01", "none or all"),
        ("actions: refund", "2099-01-01", "counter"),
        ("max_discount_with_approval: 9%", "2099-01-01", "needs a 'max_discount'"),
        ("delegations: {name: wholesale}", "2099-01-01", "names two mandates"),
        ("uses: 1, delegations: {name: Desk, uses: 2}", "2099-01-01", "than Wholesale in uses"),
    ],
)
def test_a_bad_mandate_is_refused_with_its_line(under, keys, expires, problem):
    with pytest.raises(InputError, match=rf"deal.yaml:\d+.*{problem}"):
        under(keys, expires)


def test_the_manuals_mandate_loads_and_its_delegate_inherits(tmp_path):
    page = (Path(__file__).parents[3] / "docs/authority.md").read_text()
    block = re.search(r"```yaml\n(.*?)```", page, re.S)[1]
    text = bundled_path("compressor").read_text() + re.sub("(?m)^(?=.)", "    ", block)
    (tmp_path / "deal.yaml").write_text(text)
    scenario = check(load_scenario(tmp_path / "deal.yaml"))
    desk = scenario.suppliers[0].mandates[-1]
    assert (desk.uses, desk.budget_minor, desk.destinations) == (25, 10_000_00, ("Rotterdam 2",))


@pytest.mark.anyio
async def test_a_served_supplier_asks_in_its_own_queue_and_takes_no_buyer_by_name(tmp_path, cli):
    mandate = {"name": "Wholesale", "expires": "2099-01-01", "approval_threshold": 0}
    async with Hosts(tmp_path) as hosts:
        url, _ = await hosts.supplier("Mill", mandate=mandate)
        waiting = await hosts.buy({"urls": [url]}, **{"buyer.wait_hours": 1})
        state = ("--state", *(tmp_path / "suppliers").iterdir())
        (request,) = json.loads(cli("approvals", "list", "--json", *state).stdout)
        assert "when it next asks" in cli("approvals", "approve", request["id"], *state).stdout
        with Store(tmp_path / "buyer") as store:
            done = await purchases.run_purchase(
                store, store.purchase(waiting.purchase_id), MemoryRail()
            )
        assert (waiting.outcome, done.outcome) == ("handed_off", "settled")
        with pytest.raises(InputError, match="give its DID"):
            await hosts.supplier("Loom", mandate=mandate | {"buyers": "Corner Shop"})
