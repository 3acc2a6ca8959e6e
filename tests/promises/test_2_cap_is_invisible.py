"""Change only the cap or the threshold, and nobody can tell until a veto or a request."""

from itertools import takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from buyer_agent.negotiation import Negotiation
from higgle import Decision
from negotiation.journal import Awarded, Guarded, Moved
from tests.world import World, any_costs, any_negotiator, causes, following, playing


def observe(costs, negotiator, **limits):
    """Every view and message, and the round in which code first stepped in."""
    world, views = World(costs), []

    def watched(view):
        views.append(view)
        return negotiator.decide(view)

    world.buy(playing(watched), **limits)
    events = world.journal.read(world.last.id)
    before = list(takewhile(lambda event: not isinstance(event, Guarded | Awarded), events))
    vetoed_in = min((event.round for event in events if isinstance(event, Guarded)), default=99)
    return views, [event.act for event in before if isinstance(event, Moved)], vetoed_in


def check(costs, negotiator, first, second):
    views, acts, vetoed_in = observe(costs, negotiator, **first)
    other_views, other_acts, other_vetoed_in = observe(costs, negotiator, **second)
    until = min(vetoed_in, other_vetoed_in)
    assert [v for v in views if v.round <= until] == [v for v in other_views if v.round <= until]
    shared = min(len(acts), len(other_acts))
    assert acts[:shared] == other_acts[:shared]


any_limits = st.fixed_dictionaries(
    {"cap": st.integers(60_00, 120_00), "threshold": st.integers(0, 12_000_00)}
)


@given(any_costs, any_negotiator, any_limits, any_limits)
def test_views_and_messages_do_not_depend_on_the_mandate(costs, negotiator, first, second):
    check(costs, negotiator, first, second)


def test_clamping_a_bid_in_place_of_the_veto_gives_the_cap_away(monkeypatch):
    case = ([99_00], following([Decision.counter(95_00)]), {"cap": 90_00}, {"cap": 91_00})
    check(*case)
    play = Negotiation.play

    def clamp(self, choice):
        price = min(choice.terms.unit_price_minor, self._mandate.caps[0].unit_price_minor)
        play(self, replace(choice, terms=choice.terms.at_price(price)))

    monkeypatch.setattr(Negotiation, "play", clamp)
    with pytest.raises(AssertionError):
        check(*case)


def test_a_veto_looks_to_the_supplier_exactly_like_walking_away():
    def sent(second_move):
        world = World(signed=True)
        tap = world.add_supplier(99_00)
        world.buy(following([Decision.counter(70_00), second_move]), cap=90_00)
        act = tap.received[-1]
        return act.text, act.reference.digest, act.proof.message.keys()

    assert sent(Decision.counter(95_00, "Here is more.")) == sent(Decision.walk_away())


def test_a_veto_ends_one_negotiation_and_the_others_go_on():
    def decide(view):
        return Decision.counter(95_00 if view.counterparty == "Mill A" else 85_00)

    log = World([80_00, 80_00]).buy(playing(decide), cap=90_00)
    assert causes(log) == {"Mill A": "hard_cap", "Mill B": "won"}
