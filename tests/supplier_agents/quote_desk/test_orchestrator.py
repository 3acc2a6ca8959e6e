from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protocol.errors import LocalRuleError
from supplier_agents.quote_desk import contracts, orchestrator
from supplier_agents.quote_desk.letter import letter
from supplier_agents.quote_desk.matching import QuoteLine
from supplier_agents.quote_desk.orchestrator import Drafted, Priced, Review
from tests.quote_desk import new, run


def proposes(*discounts, tokens=0):
    left = list(discounts)
    return lambda quote: Priced(Decimal(left.pop(0) if len(left) > 1 else left[0]), tokens)


def test_a_sound_request_meets_each_specialist_once_and_stops_for_the_sales_owner():
    quote, consulted = run(new())
    assert consulted == ["validator", "pricer", "price_critic", "drafter", "contract_critic"]
    assert (quote.owner, quote.price.total_minor) == ("sales-owner", 38_720_00)
    assert "Total: $38,720.00, after 12% off our list rates" in letter(quote)


@pytest.mark.parametrize(
    ("asked", "status", "quoted", "proposals"),
    [
        (None, "pending_sales_approval", "0.08", 1),
        ("0", "pending_sales_approval", "0", 1),
        ("0.19", "pending_sales_approval", "0.19", 1),
        ("0.20", "pending_sales_approval", "0.19", 3),
        ("0.2035", "pending_sales_approval", "0.1935", 3),
        ("0.2036", "pricing_escalation", "0.1936", 3),
        ("0.40", "pricing_escalation", "0.1973", 3),
    ],
)
def test_the_discount_asked_decides_how_far_a_quote_gets(asked, status, quoted, proposals):
    quote, consulted = run(new(discount=asked))
    assert (quote.status, quote.price.discount) == (status, Decimal(quoted))
    assert consulted.count("pricer") == proposals


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ({"discount": "0.4001"}, "over the ceiling of 40%"),
        ({"route": "Rotterdam to Shanghai"}, "no rates for the route"),
        ({"lines": (QuoteLine("53HC", 1),)}, "Choose from 20GP; 40GP; 40HC; 40RF."),
        ({"lines": (QuoteLine("40HC", 0),)}, "0 is not a plausible quantity"),
        (
            {"lines": (QuoteLine("40HC", 501),), "caps": {"max_quantity": 500}},
            "501 is not a plausible quantity",
        ),
    ],
)
def test_an_invalid_request_goes_to_the_sales_user_unpriced(fault, finding):
    quote, _ = run(new(**fault))
    assert (quote.owner, quote.price) == ("sales-user", None)
    assert finding in quote.findings[0]


def test_names_may_be_spelt_as_people_type_them_and_clauses_follow_the_cargo():
    typed = {"route": "shanghai - ROTTERDAM", "payment_terms": "Net30", "commodity": "Batteries"}
    quote, _ = run(new(lines=(QuoteLine("40' rf", 1),), **typed))
    assert (quote.owner, quote.price.total_minor) == ("sales-owner", 4_576_00)
    assert [name for name, _ in quote.draft.clauses][-2:] == ["Refrigeration", "Dangerous goods"]


@pytest.mark.parametrize(
    ("pricer", "cause", "calls"),
    [
        (proposes("0.30"), "iteration_cap", 5),
        (proposes("1"), "iteration_cap", 5),
        (proposes("0.30", tokens=1000), "token_cap", 2),
        (proposes("0.10", tokens=2001), "token_cap", 1),
        (proposes("0.20"), "margin_breach", 2),
        (proposes("0.205", "0.204", "0.203"), "reprice_cap", 3),
    ],
)
def test_each_exhausted_pricing_loop_goes_to_the_pricing_super_user(pricer, cause, calls):
    quote, consulted = run(new(), pricer=pricer)
    assert (quote.owner, quote.cause) == ("pricing-super-user", cause)
    assert consulted.count("pricer") == calls


def test_the_critic_also_refuses_too_high_a_margin():
    quote, _ = run(new({"critic_cost": Decimal("0.499")}, discount="0"))
    assert (quote.owner, quote.price.discount) == ("sales-owner", Decimal("0.005"))


@pytest.mark.parametrize("terms", [{"payment_terms": "net 90"}, {"special_terms": ("No fees.",)}])
def test_a_warning_that_survives_three_revisions_goes_to_the_contracting_super_user(terms):
    quote, consulted = run(new(**terms))
    assert (quote.owner, quote.cause) == ("contracting-super-user", "revision_cap")
    assert consulted.count("drafter") == 4


def test_a_revision_can_mend_a_draft():
    def careless(quote):
        if not quote.findings:
            return Drafted(contracts.assemble(quote, "Take 5% more off.", []))
        assert "The clause 'Liability' is missing." in quote.findings
        assert "gives a figure" in quote.findings[-1]
        return contracts.draft(quote)

    quote, consulted = run(new(), drafter=careless)
    assert (quote.owner, consulted.count("drafter")) == ("sales-owner", 2)


@pytest.mark.parametrize(("steps", "role"), [(2, "pricing"), (4, "contracting")])
def test_the_cap_on_steps_goes_to_the_role_of_the_step_that_met_it(steps, role):
    quote, consulted = run(new({"steps": steps}))
    assert (quote.owner, quote.cause, len(consulted)) == (f"{role}-super-user", "step_cap", steps)


def test_a_run_stops_at_thirty_steps_however_generous_the_other_caps():
    quote, consulted = run(new({"revisions": 100}, payment_terms="net 90"))
    assert (quote.cause, len(consulted)) == ("step_cap", 30)


@given(st.lists(st.decimals("-0.1", "0.5", places=3), min_size=1), st.randoms())
def test_whatever_specialists_say_a_run_ends_with_a_person_and_no_bad_price_clears(said, random):
    def fickle(quote):
        return Review(("No.",) * random.randint(0, 1))

    quote, _ = run(new(), pricer=proposes(*said), contract_critic=fickle)
    assert quote.owner is not None
    if quote.draft is not None:
        assert 0 <= quote.price.discount <= 1 - Decimal("0.75") / Decimal("0.93")


def test_a_drafter_cannot_propose_a_price_and_nothing_is_sent_unapproved():
    with pytest.raises(LocalRuleError):
        run(new(), drafter=proposes("0.1"))
    with pytest.raises(LocalRuleError):
        orchestrator.begin_send(run(new())[0])
