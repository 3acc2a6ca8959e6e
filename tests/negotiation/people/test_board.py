import pytest
from msgspec.structs import replace

from negotiation.people.board import Board, advise
from negotiation.people.conversation import Stake
from protocol.rulebook import BUYER, SUPPLIER
from tests.world import priced

STAKE = Stake(70_00, 90_00)
BIDS, ASKS = [priced(70_00, 1), priced(74_00, 1)], [priced(100_00, 1), priced(92_00, 1)]
BOARD = Board(BUYER, 10, STAKE, BIDS, ASKS)


@pytest.mark.parametrize(
    ("changes", "stance"),
    [
        ({}, "match"),
        ({"urgent": True}, "press"),
        ({"urgent": True, "mood": "frustrated"}, "give"),
        ({"urgent": True, "rounds": 4}, "give"),
        ({"stake": replace(STAKE, best_rival_minor=91_00)}, "press"),
        ({"stake": replace(STAKE, best_rival_minor=93_00)}, "match"),
        ({"stake": replace(STAKE, precedent_minor=92_00)}, "give"),
        ({"stake": replace(STAKE, precedent_minor=74_00)}, "press"),
    ],
)
def test_it_presses_with_leverage_and_gives_to_keep_a_deal_alive(changes, stance):
    assert advise(replace(BOARD, **changes)).stance == stance


def test_the_board_measures_from_either_side():
    selling = Board(SUPPLIER, 10, Stake(100_00, 73_00), ASKS, BIDS)
    assert (BOARD.our_concessions, BOARD.their_concessions) == ([4_00], [8_00])
    assert (selling.our_concessions, selling.their_concessions) == ([8_00], [4_00])
    assert BOARD.distance_minor == selling.distance_minor == 18_00
    assert BOARD.share_closed == 0.4
    assert (BOARD.is_within_reach, selling.is_within_reach) == (False, True)
