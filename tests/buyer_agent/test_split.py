import asyncio
from fractions import Fraction
from itertools import count

import pytest
from msgspec.structs import replace

from negotiation.journal import Requested
from negotiation.strategies.time_based import TimeBased
from protocol.errors import PeerError
from settlement import approvals
from settlement.deal import ApprovalPolicy, SharedBudget
from settlement.rulings import Ruling
from supplier_agents.inventory import MemoryInventory
from supplier_agents.policy import Policy
from tests.orders import Market, bought, product, shares
from tests.world import Tap, playing

GLOVES, MASKS = ("Gloves", 100, 12_00), ("Masks", 100, 6_00)


def specialists(**shipping):
    """Each is the cheaper for one of two lines. Neither has anything to give."""
    market = Market()
    market.stock("A", product("Gloves", 8_00, **shipping), product("Masks", 5_50, **shipping))
    market.stock("B", product("Gloves", 10_00, **shipping), product("Masks", 4_00, **shipping))
    return market


def short_of_stock(**first):
    market = Market()
    market.stock("A", product("Gloves", 8_00, stock=60), **first)
    market.stock("B", product("Gloves", 9_00, stock=70))
    return market


def renege(market, name):
    class Empty(MemoryInventory):
        def sell(self, session_id, now):
            return False

    market.suppliers[name].shop.inventory = Empty()


def rule(market, choice="approve"):
    request = market.ledger.last_approval(market.last.id)
    approvals.rule(market.ledger, request.id, Ruling(choice, "approver", ("",), "why"), market.now)
    return request


def test_each_line_goes_to_its_cheapest_supplier_with_a_record_and_a_payment_of_its_own():
    log = (market := specialists()).split(GLOVES, MASKS)
    assert shares(log) == {"A": {"Gloves": 100}, "B": {"Masks": 100}}
    assert [one.matched.match for one in log.winners] == [True, True]
    paid = {one.deal_id: (one.payee, one.amount_minor) for one in market.rail.paid.values()}
    assert paid == {"deal_1.3": ("A", 800_00), "deal_1.4": ("B", 400_00)}


def test_freight_can_make_one_supplier_cheaper_than_two():
    log = (market := specialists(shipping=200_00)).split(GLOVES, MASKS)
    assert shares(log) == {"A": {"Gloves": 100, "Masks": 100}}
    assert [one.deal_id for one in market.rail.paid.values()] == ["deal_1"]


def test_short_stock_is_split_and_the_supplier_of_the_rest_is_asked_again():
    log = (market := short_of_stock()).split(GLOVES)
    assert shares(log) == {"A": {"Gloves": 60}, "B": {"Gloves": 40}}
    offered = [(one.supplier, one.ask.quantity, one.cause) for one in log.sessions.values()]
    assert sorted(offered) == [("A", 60, "won"), ("B", 40, "won"), ("B", 70, "superseded")]
    assert sum(market.paid()) == 840_00


def test_without_leave_to_split_the_message_says_how():
    log = short_of_stock().split(GLOVES, max_suppliers=1)
    assert (log.finished.outcome, log.finished.cause) == ("no_deal", "no_supplier")
    assert "`buyer.award.max_suppliers`" in log.finished.detail


def test_a_line_that_no_split_could_fill_is_named_with_the_stock():
    market = short_of_stock()
    detail = market.split(("Gloves", 131, 12_00), max_suppliers=1).finished.detail
    assert detail.startswith("Only 130 of the 131 Gloves are in stock")
    assert "max_suppliers" not in detail


def test_a_supplier_is_not_held_to_the_price_of_a_volume_that_it_does_not_get():
    market = Market()
    market.stock("Cheap", product("Gloves", 3_00, stock=70))
    market.stock("Tiered", product("Gloves", 11_00, 7_00, breaks=((100, 7_00),)))
    log = market.split(GLOVES)
    (_, part) = (one.ask for one in log.winners)
    assert (part.quantity, log.winners[1].opening.list_terms.unit_price_minor) == (30, 11_00)
    assert part.unit_price_minor > 7_00


def test_a_tier_can_make_the_whole_order_cheaper_than_a_cheap_part():
    market = Market()
    market.stock("Cheap", product("Gloves", 6_00, stock=50))
    market.stock("Tiered", product("Gloves", 11_00, 7_00, breaks=((100, 7_00),)))
    assert shares(market.split(GLOVES)) == {"Tiered": {"Gloves": 100}}


def test_no_supplier_gets_over_its_share():
    market = Market()
    for name, price in [("A", 8_00), ("B", 9_00), ("C", 10_00)]:
        market.stock(name, product("Gloves", price))
    log = market.split(GLOVES, max_suppliers=3, max_share=Fraction(3, 5), explains=True)
    assert shares(log) == {"A": {"Gloves": 60}, "B": {"Gloves": 40}}
    assert log.allotted.constraint_costs == {"max_share": 40_00}


@pytest.mark.parametrize("negotiator", [{}, {"negotiator": TimeBased}], ids=["default", "linear"])
def test_a_line_far_over_its_cap_does_not_cost_a_supplier_its_other_lines(negotiator):
    market = Market()
    market.stock("A", product("Gloves", 12_50, 8_00), product("Masks", 30_00, 20_00))
    market.stock("B", product("Gloves", 50_00, 35_00), product("Masks", 6_50, 4_00))
    log = market.split((*GLOVES, 12_00), (*MASKS, 6_00), rounds=10, **negotiator)
    assert shares(log) == {"A": {"Gloves": 100}, "B": {"Masks": 100}}


def test_a_supplier_off_the_shortlist_is_asked_when_the_others_run_short():
    market = short_of_stock()
    market.stock("C", product("Gloves", 11_00))
    log = market.split(("Gloves", 150, 12_00), shortlist=2, max_suppliers=3)
    assert shares(log) == {"A": {"Gloves": 60}, "B": {"Gloves": 70}, "C": {"Gloves": 20}}


def test_only_an_offer_for_the_same_goods_is_a_rival():
    market, rivals = specialists(), set()
    market.stock("C", product("Gloves", 7_00))

    def decide(view):
        rivals.update((view.counterparty, offer.party) for offer in view.rival_offers)
        return TimeBased().decide(view)

    market.split(GLOVES, MASKS, negotiator=playing(decide), shortlist=3)
    assert rivals == {("A", "B"), ("B", "A")}


@pytest.mark.parametrize(
    ("lines", "limits", "cause", "words"),
    [
        ([GLOVES, ("Gowns", 1, 9_00)], {}, "no_supplier", "Gowns"),
        ([GLOVES, ("Masks", 100, 3_00, 3_00)], {}, "no_agreement", "Masks"),
        ([GLOVES, MASKS], {"within_days": 13}, "no_supplier", "in time"),
        ([GLOVES, MASKS], {"budget": 1199_99}, "budget", "at $1,200.00 together"),
    ],
)
def test_with_no_award_the_line_or_the_limit_is_named(lines, limits, cause, words):
    market = specialists()
    finished = market.split(*lines, explains=True, **limits).finished
    assert (finished.outcome, finished.cause, market.paid()) == ("no_deal", cause, [])
    assert words in finished.detail
    assert market.ledger.reservations("deal_1") == []


def test_the_threshold_is_for_the_whole_purchase_and_one_approval_covers_it():
    log = (market := specialists()).split(GLOVES, MASKS, threshold=1000_00)
    assert (log.finished.outcome, market.bound()) == ("awaiting_approval", [])
    request = rule(market)
    assert [deal.terms.total_minor for deal in request.deals] == [800_00, 400_00]
    assert "$1,200.00 for 2 deals" in request.why
    market.now += 2 * 3600
    assert market.carry_on().finished.outcome == "settled"
    assert market.paid() == [800_00, 400_00]


def test_a_rejection_frees_every_deal():
    (market := specialists()).split(GLOVES, MASKS, threshold=1000_00)
    rule(market, "reject")
    assert market.ledger.reservations("deal_1") == []
    assert (market.carry_on().finished.cause, market.bound()) == ("approval_rejected", [])


def test_spend_on_any_line_counts_towards_the_next_purchases_threshold():
    (market := specialists()).split(GLOVES, MASKS, max_suppliers=1, threshold=1400_00)
    assert market.paid() == [1350_00]
    log = market.split(("Masks", 213, 6_00), threshold=1400_00)
    assert "$852.00, with $550.00 spent on this item" in log.finished.detail


def test_a_shared_budget_must_cover_all_the_deals_or_none_is_made():
    errand = (market := specialists()).order(GLOVES, MASKS)
    policy = ApprovalPolicy(shared_budget=SharedBudget("Ward", 1199_99))
    errand.buyer = replace(errand.buyer, mandate=replace(errand.buyer.mandate, policy=policy))
    assert (market.carry_on().finished.cause, market.paid()) == ("shared_budget", [])


@pytest.mark.parametrize("name", ["A", "B"])
def test_a_deal_that_falls_through_is_made_good_by_another_supplier(name):
    market = short_of_stock()
    market.stock("C", product("Gloves", 11_00))
    renege(market, name)
    log = market.split(GLOVES)
    assert (log.finished.outcome, log.finished.cause) == ("settled", "")
    assert name not in shares(log)
    assert bought(market.bound()) == {"Gloves": 100}


@pytest.mark.parametrize(("name", "left", "paid"), [("A", 60, 360_00), ("B", 40, 480_00)])
def test_what_nobody_can_make_good_is_named_and_the_rest_is_bought(name, left, paid):
    renege(market := short_of_stock(), name)
    finished = market.split(GLOVES).finished
    assert (finished.outcome, finished.cause, market.paid()) == ("settled", "partly_bought", [paid])
    assert finished.detail.startswith(f"Still unbought: {left} of Gloves. {name} ")


def test_a_supplier_whose_own_deal_is_closed_can_make_good_another():
    renege(market := specialists(), "B")
    log = market.split(GLOVES, MASKS)
    assert [one.supplier for one in log.winners] == ["A", "A"]
    assert (log.finished.cause, market.paid()) == ("", [800_00, 550_00])


def down_for(*calls):
    """A channel that cannot be reached for these enquiries, counted from one."""

    class Down(Tap):
        enquiries = 0

        async def open(self, enquiry):
            self.enquiries += 1
            if self.enquiries in calls:
                raise PeerError("unreachable")
            return await super().open(enquiry)

    return Down


def test_an_offer_stands_if_its_supplier_is_down_when_asked_again():
    market = Market()
    market.stock("A", product("Gloves", 8_00, stock=60))
    market.stock("B", product("Gloves", 11_00), tap=down_for(2))
    assert shares(market.split(GLOVES)) == {"B": {"Gloves": 100}}


@pytest.mark.parametrize("also", [(), (1,)], ids=["one", "both"])
def test_suppliers_that_were_down_are_asked_when_the_purchase_is_resumed(also):
    market = Market()
    market.stock("A", product("Gloves", 8_00, stock=60), tap=down_for(*also))
    market.stock("B", product("Gloves", 11_00), tap=down_for(1, *([] if also else [2])))
    assert market.split(GLOVES).finished.outcome == "failed"
    for _ in range(1 if also else 2):
        log = market.carry_on()
    assert shares(log) == {"A": {"Gloves": 60}, "B": {"Gloves": 40}}


@pytest.mark.parametrize("negotiator", [{}, {"negotiator": TimeBased}], ids=["default", "linear"])
def test_an_award_over_the_budget_is_haggled_down_where_there_is_room(negotiator):
    market = Market()
    market.stock("A", product("Gloves", 13_00, 7_00), negotiator=TimeBased)
    market.stock("B", product("Masks", 3_00))
    log = market.split(GLOVES, ("Masks", 100, 3_10), budget=1100_00, rounds=20, **negotiator)
    assert (log.finished.outcome, len(log.winners)) == ("settled", 2)
    assert sum(market.paid()) <= 1100_00


def test_overlapping_offers_are_no_reason_to_stop_waiting():
    class Slow(Tap):
        enquiries = 0

        async def open(self, enquiry):
            self.enquiries += 1
            return await super().open(enquiry)

        async def send(self, session_id, act):
            if self.enquiries > 1:
                raise PeerError("pending")
            return await super().send(session_id, act)

    market = Market()
    market.stock("A", product("Gloves", 8_00), product("Masks", 4_00), tap=Slow)
    market.stock("B", product("Masks", 5_00), product("Gowns", 9_00), tap=Slow)
    log = market.split(GLOVES, MASKS, ("Gowns", 10, 9_00), waits_for_all=False)
    assert log.finished.outcome == "handed_off"


def test_a_line_that_cannot_be_sent_there_is_only_left_out():
    market, to_york = Market(), Policy(destinations=("York",))
    market.stock("A", product("Gloves", 8_00), replace(product("Masks", 3_00), policy=to_york))
    market.stock("B", product("Masks", 4_00))
    log = market.split(GLOVES, MASKS, destination="Leeds")
    assert shares(log) == {"A": {"Gloves": 100}, "B": {"Masks": 100}}


def replaced_after_approval():
    market = short_of_stock()
    market.stock("C", product("Gloves", 11_00))
    renege(market, "B")
    market.split(GLOVES, threshold=500_00)
    rule(market)
    finished = market.carry_on().finished
    assert (finished.outcome, market.paid()) == ("awaiting_approval", [480_00])
    assert "$920.00 for 2 deals" in finished.detail
    assert "$480.00 is already bought" in finished.detail
    return market


@pytest.mark.parametrize(
    ("choice", "cause", "paid"), [("approve", "", 920_00), ("reject", "partly_bought", 480_00)]
)
def test_a_replacement_needs_a_new_approval(choice, cause, paid):
    rule(market := replaced_after_approval(), choice)
    finished = market.carry_on().finished
    assert (finished.outcome, finished.cause, sum(market.paid())) == ("settled", cause, paid)


@pytest.mark.anyio
async def test_the_rest_of_a_purchase_can_be_cancelled_once_nothing_is_owed():
    market = await asyncio.to_thread(replaced_after_approval)
    finished = await market.last.run(cancel="Too dear")
    assert (finished.cause, market.paid()) == ("partly_bought", [480_00])
    assert [one.deal.terms.total_minor for one in market.ledger.reservations("deal_1")] == [480_00]


class Crash(BaseException):
    pass


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_crash_at_any_step_changes_nothing(is_saved):
    def market_with_a_fall():
        market = short_of_stock()
        market.stock("C", product("Gloves", 11_00, 9_00))
        renege(market, "B")
        return market

    expected = (whole := market_with_a_fall()).split(GLOVES, rounds=2)
    assert sum(type(one) is Requested for one in whole.journal.read("deal_1")) > 2
    for step in range(len(whole.journal.read("deal_1"))):
        market, steps = market_with_a_fall(), count()
        append = market.journal.append

        def crashing(stream, event, append=append, steps=steps, step=step):
            is_now = stream == "deal_1" and next(steps) == step
            if is_saved or not is_now:
                append(stream, event)
            if is_now:
                raise Crash

        market.journal.append = crashing
        with pytest.raises(Crash):
            market.split(GLOVES, rounds=2)
        assert shares(market.carry_on()) == shares(expected), step
        assert sorted(market.paid()) == sorted(whole.paid()), step
