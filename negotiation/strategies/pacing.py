"""How the adaptive negotiator spreads a concession over the rounds."""

from negotiation.view import View
from negotiation.zopa import Estimate

# Of the gap between the two first prices: given unasked, as many leave a party that never moves.
GOODWILL = 1 / 3

# Of two steps, one is this far over the pace and one under, so that an answer to them can be
# told apart from the clock.
_PROBE = 0.4
_SEED_BITS = 48


def step(view: View, distance: float) -> int:
    """This round's part of `distance`, which is to be covered by the last round."""
    left = view.rounds - view.round + 1
    if left == 1 or distance <= 0:
        return max(int(distance), 0)
    pair, second = divmod(view.round, 2)
    # The seed orders each pair after the first, or a party with a rhythm would seem to answer.
    swapped = pair > 1 and view.seed >> pair % _SEED_BITS & 1
    probe = 1 + _PROBE if second == swapped else 1 - _PROBE
    # A cent still counts as a concession, where there is a cent for every round.
    return max(round(probe * distance / left), int(distance >= left))


def meeting_price(them: Estimate, mine: int) -> float:
    """Where the two prices meet at the deadline, if they go on answering our concessions."""
    return mine + (them.last_minor - mine) / (1 + them.answer)
