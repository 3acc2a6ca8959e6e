from hypothesis import given
from hypothesis import strategies as st

from negotiation.text import writer
from negotiation.text.facts import Facts
from negotiation.text.sanitizer import objection
from protocol.rulebook import TRANSITIONS, WALK_AWAY
from tests.world import World, playing, priced


@given(st.lists(st.integers(0, 9), min_size=1, max_size=7), st.integers(50_00, 110_00))
def test_whatever_both_sides_pick_from_their_menus_is_legal_and_within_their_limits(picks, limit):
    def decide(view):
        return view.menu[picks[view.round % len(picks)] % len(view.menu)]

    world = World()
    world.add_supplier(80_00, playing(decide))
    log = world.buy(playing(decide), reservation=limit, cap=limit)
    assert log.finished.outcome in ("settled", "no_deal")
    assert log.guards == []


def test_every_template_would_pass_the_sanitizer():
    terms, facts = priced(81_50, 1200), Facts((81_50,), (1200,), (), "USD")
    for side, move in {key for moves in TRANSITIONS.values() for key in moves}:
        for reason in writer.REASONS:
            text = writer.write(side, move, None if move is WALK_AWAY else terms, "USD", reason)
            assert objection(text, facts) is None, text
