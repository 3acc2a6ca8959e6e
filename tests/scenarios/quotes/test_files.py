from decimal import Decimal

import pytest

from protocol.errors import InputError
from scenarios.quotes.desk import EXAMPLE_DESK, read_desk
from scenarios.quotes.rfq import load_rfq
from supplier_agents.quote_desk.desk import Guardrails, MarginBand
from tests.quote_desk import rfq
from tests.test_docs import blocks

RFQ = EXAMPLE_DESK.with_stem("container-freight").read_text().replace("desk: desk.yaml", "")
DESK = EXAMPLE_DESK.read_text()


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.yaml").write_text(text)
        return tmp_path / "file.yaml"

    return save


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("discount: 12%", "Discount: 12,0 %"),
        ("discount: 12%", "discount: 0.12\nspecial terms:"),
        ("buying@northgate.example", "Northgate Buying <buying@northgate.example>"),
    ],
)
def test_a_request_may_be_typed_in_other_ways(saved, clean, typed):
    assert load_rfq(str(saved(RFQ.replace(clean, typed))))[0] == rfq()


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("discount: 12%", "discount: 12", r":11: discount: '12' is not a share.*12%"),
        ("discount:", "discont:", "Did you mean 'discount'"),
        (".example", ".example, b@c.example", "is not one email address"),
        ("quantity: 4", "quantity: 4.5", "lines.1.quantity"),
        (RFQ, DESK, "this is not a request"),
    ],
    ids=range(5),
)
def test_a_fault_in_a_request_is_named(saved, clean, typed, message):
    with pytest.raises(InputError, match=message):
        load_rfq(str(saved(RFQ.replace(clean, typed))))


def test_a_desk_changes_only_the_guardrails_that_it_names(saved):
    desk = read_desk(saved(DESK + "guardrails: {reprices: 0, safe_margin: [10%, 60%]}"))
    band = MarginBand(Decimal("0.1"), Decimal("0.6"))
    assert desk.guardrails == Guardrails(reprices=0, safe_margin=band)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("# guardrails: {", "guardrails: {target_margin: [35%, 18%], ", "runs backwards"),
        ("# guardrails: {", "guardrails: {critic_cost: 100%, ", "not a share under 100%"),
        ("{route}", "{rout}", "Did you mean 'route'"),
        ("[40RF]", "[40RH]", "'40RH' has no rate"),
        ("Santos to Antwerp", "Shanghai/Rotterdam", "are one name"),
        ("name: Demurrage", "name: carriage", "two clauses are called"),
        ("# specialists: {", "specialists: {drafter: human, ", "write coded, or"),
        ("# specialists: {pricer: {", "specialists: {pricer: {efort: low, ", "Did you mean effort"),
    ],
)
def test_a_fault_in_a_desk_is_named_with_its_line(saved, clean, typed, message):
    with pytest.raises(InputError, match=rf"file.yaml:\d+: .*{message}"):
        read_desk(saved(DESK.replace(clean, typed)))


def test_the_manuals_files_are_read(saved):
    request, desk = blocks("docs/quotes.md", "yaml")
    assert load_rfq(str(saved(request)))[0].discount == Decimal("0.12")
    assert read_desk(saved(desk)).models == {"pricer": {"model": "claude-haiku-5-5"}}
