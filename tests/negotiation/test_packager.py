import asyncio
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json
from msgspec.structs import replace

from benchmarks.terms_gains import play
from higgle import Decision
from negotiation.strategies.time_based import TimeBased
from negotiation.valuation import Worth
from negotiation.view import Wait
from protocol.channel import PENDING
from protocol.errors import PeerError
from protocol.terms import Line
from supplier_agents.policy import Policy, Product
from tests.world import (
    Tap,
    World,
    accepts_anything,
    any_negotiator,
    causes,
    following,
    playing,
    priced,
)


def amounts(**terms):
    return {name: {o: Worth(n * 100) for o, n in own.items()} for name, own in terms.items()}


# Credit matters more to the supplier, and speed to the buyer.
COSTS = amounts(payment_terms={"net_30": 613, "prepaid": 0}, delivery_days={"14": 0, "7": 157})
WORTHS = amounts(payment_terms={"net_30": 211, "prepaid": 0}, delivery_days={"14": 0, "7": 619})
POLICY = Policy(COSTS)


def market(negotiator=TimeBased, policy=POLICY, *, signed=False, **more):
    world = World(signed=signed)
    world.add_supplier(76_00, negotiator, policy=policy, **more)
    return world


def deal(log):
    return log.asks[log.winner]


def test_two_price_negotiators_each_give_way_on_the_term_that_matters_less_to_them():
    log = market(signed=True).buy(rounds=12, priorities=WORTHS)
    assert deal(log).options == {"payment_terms": "prepaid", "delivery_days": "7"}
    assert (log.finished.outcome, log.matched.match) == ("settled", True)


def test_generated_deals_beat_price_alone_for_both_sides_and_come_near_the_best(tmp_path):
    def means(all_terms):
        pair = ("linear", "linear")
        runs = [asyncio.run(play(tmp_path, seed, pair, all_terms)) for seed in range(10)]
        return [sum(side) / len(runs) for side in zip(*runs, strict=True)]

    (buyer_alone, supplier_alone), (buyer, supplier) = means(False), means(True)
    assert buyer > buyer_alone
    assert supplier > supplier_alone
    assert buyer + supplier > 0.95


@settings(max_examples=40)
@given(any_negotiator, any_negotiator, st.integers(80_00, 100_00))
def test_any_negotiators_keep_the_cap_on_landed_cost_and_the_floor_on_net_value(buyer, seller, cap):
    log = market(seller, shipping_minor=300_00).buy(buyer, cap=cap, priorities=WORTHS)
    if log.winner:
        terms = deal(log)
        outlay = sum(COSTS[name][option].amount_minor for name, option in terms.options.items())
        assert terms.total_minor <= cap * 100
        assert terms.total_minor - 300_00 - outlay >= 7600_00


def test_the_cap_changes_nothing_until_it_vetoes():
    def moves(cap):
        log = market().buy(rounds=12, cap=cap, priorities=WORTHS)
        return log, [(line.unit_price, line.terms) for line in log.transcript]

    (_, free), (log, capped) = moves(10**9), moves(79_00)
    assert causes(log) == {"Mill A": "hard_cap"}
    assert 2 < len(capped) < len(free)
    assert capped[:-1] == free[: len(capped) - 1]


def test_the_optimizer_keeps_within_the_budget():
    log = market().buy(rounds=12, budget=8100_00, priorities=WORTHS)
    assert log.guards == []
    assert deal(log).total_minor <= 8100_00


def test_a_term_that_is_not_negotiable_holds():
    fixed = WORTHS | amounts(payment_terms={"net_30": 0})
    assert deal(market().buy(rounds=12, priorities=fixed)).payment_terms == "net_30"
    insists = following([Decision.counter(80_00, terms={"payment_terms": "prepaid"})])
    log = market(insists).buy(accepts_anything, priorities=fixed)
    assert causes(log) == {"Mill A": "terms"}


def test_a_term_that_the_buyer_does_not_name_stays_as_listed():
    assert deal(market().buy(rounds=12)).options == {
        "payment_terms": "net_30",
        "delivery_days": "14",
    }


def test_the_award_goes_to_the_best_value_and_not_to_the_lowest_total():
    world = World()
    for price, days in ((80_00, 14), (84_00, 7)):
        world.add_supplier(
            70_00, following([Decision.hold()]), list_price=price, delivery_days=days
        )
    log = world.buy(accepts_anything, priorities=WORTHS)
    assert causes(log) == {"Mill A": "outbid", "Mill B": "won"}


def test_a_negotiator_may_spell_out_terms_as_people_write_them():
    named = {"Payment terms": "Net 30", "delivery_days": 7}
    log = market(accepts_anything).buy(
        following([Decision.counter(90_00, terms=named)]), priorities=WORTHS
    )
    assert deal(log) == priced(90_00, 100, 0, 7, "net_30")


@pytest.mark.parametrize("named", [{"delivery_days": "soon"}, {"fee": "a\nb<"}, ["net_30"]])
def test_terms_that_cannot_be_read_are_an_invalid_move(named):
    log = market().buy(following([Decision.counter(90_00, terms=named)]), priorities=WORTHS)
    assert causes(log) == {"Mill A": "invalid_move"}


def test_a_draft_cannot_state_the_private_equivalent_of_their_offer():
    def decide(view):
        if not view.their_offers:
            return Decision.hold()
        offer = view.their_offers[-1]
        assert offer.unit_price_minor != offer.terms.unit_price_minor
        return Decision.walk_away(f"That is ${offer.unit_price_minor / 100:.2f} to us.")

    log = market().buy(playing(decide), priorities=WORTHS)
    assert [action.guard for action in log.guards] == ["sanitizer"]


def test_no_private_value_is_in_a_message():
    world = market(signed=True)
    world.buy(rounds=12, priorities=WORTHS)
    events = world.journal.read(world.last.id)
    acts = [event.act for event in events if hasattr(event, "act")]
    sent = json.encode([events[0], [(act.text, act.proof.message.get("terms")) for act in acts]])
    assert len(acts) > 10
    assert [n for n in (b"61300", b"15700", b"21100", b"61900") if b":" + n in sent] == []


@pytest.mark.parametrize(
    ("slipped", "cause"),
    [({"late_fee": "50%"}, "invalid_terms"), ({"delivery_days": "900"}, "terms")],
)
def test_a_supplier_cannot_slip_in_a_term_that_it_did_not_open_with(slipped, cause):
    class Sly(Tap):
        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            return reply and reply.terms and replace(reply, terms=reply.terms.with_options(slipped))

    world = World()
    world.add_supplier(76_00, tap=Sly)
    assert causes(world.buy(accepts_anything)) == {"Mill A": cause}


def test_further_lines_share_one_discount_and_each_uses_up_its_own_stock():
    hooks = Product("Hooks", "USD", 10_00, 6_00, stock=300)
    world, lines = market(also=[hooks], signed=True), (Line("hooks", 200, 9_00),)
    terms = deal(world.buy(lines=lines))
    assert terms.lines[1:] == (Line("hooks", 200, 10_00 * terms.unit_price_minor // 104_00),)
    assert world.paid() == [terms.unit_price_minor * 100 + terms.lines[1].unit_price_minor * 200]
    assert [one.cause for one in world.buy(lines=lines).declined] == ["out_of_stock"]


@pytest.mark.parametrize(("ruling", "price"), [(None, 88_40), ("rejected", 93_60)])
def test_a_discount_over_the_ceiling_waits_for_a_person(ruling, price):
    policy = Policy(max_discount=Fraction(1, 10), max_discount_with_approval=Fraction(15, 100))
    asked, rulings = [], []

    def permit(request):
        if not request.needs_approval:
            return None
        asked.append((request.discount, request.firm))
        if not rulings:
            return Wait("approval", "A person decides.")
        return rulings[0]

    world = market(policy=policy, permit=permit)
    buyer = playing(lambda view: Decision.accept() if view.closing else Decision.counter(70_00))
    assert world.buy(buyer).finished.outcome == "handed_off"
    rulings.append(ruling)
    assert deal(world.carry_on()).unit_price_minor == price
    assert asked == [(Fraction(15, 100), True)] * 2


def test_with_nobody_to_ask_the_agent_stays_within_its_own_ceiling():
    policy = Policy(max_discount=Fraction(1, 10), max_discount_with_approval=Fraction(15, 100))
    log = market(accepts_anything, policy).buy(following([Decision.counter(93_59)]))
    assert causes(log) == {"Mill A": "floor"}


def test_a_supplier_that_never_answers_is_left_after_the_wait():
    class Pending(Tap):
        async def send(self, session_id, act):
            raise PeerError(PENDING)

    world = World([76_00])
    world.add_supplier(70_00, tap=Pending)
    world.buy(wait_seconds=7200)
    world.now += 7199
    assert world.carry_on().finished.outcome == "handed_off"
    world.now += 1
    assert causes(world.carry_on()) == {"Mill A": "won", "Mill B": "no_answer"}
