from hypothesis import given
from hypothesis import strategies as st

from tests.world import World, playing


@given(st.lists(st.integers(0, 9), min_size=1, max_size=7), st.integers(50_00, 110_00))
def test_whatever_both_sides_pick_from_their_menus_is_legal_and_within_their_limits(picks, limit):
    def decide(view):
        return view.menu[picks[view.round % len(picks)] % len(view.menu)]

    world = World()
    world.add_supplier(80_00, playing(decide))
    log = world.buy(playing(decide), reservation=limit, cap=limit)
    assert log.finished.outcome in ("settled", "no_deal")
    assert log.guards == []
