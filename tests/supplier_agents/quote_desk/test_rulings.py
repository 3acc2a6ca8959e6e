from decimal import Decimal

import pytest

from protocol.errors import HiggleError, InputError
from settlement.rulings import Ruling, RulingRefused
from supplier_agents.quote_desk import contracts, orchestrator
from supplier_agents.quote_desk.letter import letter
from supplier_agents.quote_desk.orchestrator import Drafted
from supplier_agents.quote_desk.quote import OWNERS
from supplier_agents.quote_desk.rulings import choices, counter, rule
from tests.quote_desk import new, rfq, run

ROLES = {
    "needs_correction": "sales-user",
    "pricing_escalation": "pricing-super-user",
    "contracting_escalation": "contracting-super-user",
    "pending_sales_approval": "sales-owner",
    "send_unconfirmed": "sales-owner",
}
ASKED = {
    "needs_correction": {"discount": "0.5"},
    "pricing_escalation": {"discount": "0.3"},
    "contracting_escalation": {"payment_terms": "net 90", "special_terms": ("No fees.",)},
    "pending_sales_approval": {},
}
OUTCOMES = [
    ("needs_correction", "correct", "pending_sales_approval", 38_720_00),
    ("needs_correction", "retry", "needs_correction", None),
    ("pricing_escalation", "approve", "pending_sales_approval", 35_318_88),
    ("pricing_escalation", "override", "pending_sales_approval", 33_000_00),
    ("pricing_escalation", "retry", "pricing_escalation", 35_318_88),
    ("contracting_escalation", "approve", "pending_sales_approval", 38_720_00),
    ("contracting_escalation", "strike", "pending_sales_approval", 38_720_00),
    ("contracting_escalation", "retry", "contracting_escalation", 38_720_00),
    ("pending_sales_approval", "approve", "sending", 38_720_00),
    ("pending_sales_approval", "reprice", "pricing_escalation", 35_318_88),
    ("send_unconfirmed", "approve", "sending", 38_720_00),
    ("send_unconfirmed", "delivered", "sent", 38_720_00),
]


def waiting(status):
    if status in ASKED:
        return run(new(**ASKED[status]))[0]
    begun = orchestrator.begin_send(ruled(waiting("pending_sales_approval"), "approve")).quote
    return orchestrator.doubt_send(begun, "No answer.").quote


def ruled(quote, choice, **fields):
    needs = {"correct": {"rfq": rfq()}, "reject": {"reason": "No."}}
    needs["override"] = needs["reprice"] = {"discount": Decimal("0.25")}
    fields = {"roles": (ROLES.get(quote.status, ""),)} | needs.get(choice, {}) | fields
    extras = fields.pop("discount", None), fields.pop("rfq", None)
    return run(rule(quote, Ruling(choice, "someone", **fields), *extras).quote)[0]


def test_the_outcomes_cover_every_choice_at_every_hand_off():
    offered = {(status, one) for status in OWNERS for one in choices(waiting(status))}
    assert offered == {row[:2] for row in OUTCOMES} | {(status, "reject") for status in ROLES}


@pytest.mark.parametrize(("status", "choice", "then", "total"), OUTCOMES)
def test_a_ruling_carries_the_quote_on(status, choice, then, total):
    quote = ruled(waiting(status), choice)
    assert (quote.status, quote.price and quote.price.total_minor) == (then, total)


@pytest.mark.parametrize("status", ROLES)
def test_all_the_other_roles_together_cannot_rule(status):
    quote, others = waiting(status), {"approver", *ROLES.values()} - {ROLES[status]}
    for choice in choices(quote):
        with pytest.raises(RulingRefused, match=f"needs the role {ROLES[status]},"):
            ruled(quote, choice, roles=tuple(others))


@pytest.mark.parametrize("status", ROLES)
def test_a_rejection_needs_a_reason_and_ends_it(status):
    with pytest.raises(RulingRefused, match="give a reason"):
        ruled(waiting(status), "reject", reason="")
    with pytest.raises(RulingRefused, match="is rejected, and waits for nobody"):
        ruled(ruled(waiting(status), "reject"), "approve")


@pytest.mark.parametrize(("choice", "kept"), [("approve", True), ("strike", False)])
def test_the_customers_terms_stay_in_the_letter_only_if_accepted(choice, kept):
    words = "\n".join(letter(ruled(waiting("contracting_escalation"), choice)))
    assert ("No fees." in words, "net 90" in words, "net 30" in words) == (kept, kept, not kept)


@pytest.mark.parametrize(
    ("choice", "fields", "message"),
    [
        ("override", {"discount": Decimal("0.41")}, "more than 40%"),
        ("override", {"discount": None}, "Give a discount"),
        ("approve", {"discount": Decimal("0.1")}, "10%, which approve would not use"),
        ("approve", {"revision": 7}, "has changed"),
        ("delivered", {}, "the choices are approve, override, retry, reject"),
    ],
)
def test_a_ruling_that_does_not_fit_is_refused(choice, fields, message):
    with pytest.raises(HiggleError, match=message):
        ruled(waiting("pricing_escalation"), choice, **fields)


def test_a_counter_re_enters_at_pricing_and_needs_its_own_approval():
    with pytest.raises(RulingRefused, match="Only a sent quote"):
        counter(waiting("pending_sales_approval"), Decimal("0.15"), "someone")
    sent = ruled(waiting("send_unconfirmed"), "delivered")
    quote, consulted = run(counter(sent, Decimal("0.15"), "someone").quote)
    assert (consulted[0], quote.owner) == ("pricer", "sales-owner")
    assert (quote.price.total_minor, quote.sent[0].price.total_minor) == (37_400_00, 38_720_00)


def test_a_revision_that_adds_a_clause_goes_to_a_person():
    def takes_every_clause(quote):
        return Drafted(contracts.assemble(quote, "With pleasure.", quote.desk.library))

    sent = ruled(waiting("send_unconfirmed"), "delivered")
    quote, _ = run(counter(sent, Decimal("0.15"), "someone").quote, drafter=takes_every_clause)
    assert quote.findings[0] == "The clause 'Refrigeration' was not in the quote already sent."


@pytest.mark.parametrize("discount", ["0", "0.05", "0.12"])
def test_a_counter_must_ask_for_more_than_was_sent(discount):
    sent = ruled(waiting("send_unconfirmed"), "delivered")
    with pytest.raises(InputError, match=r"sent at 12% off.*the whole discount off list"):
        counter(sent, Decimal(discount), "someone")
