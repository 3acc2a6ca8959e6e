"""How long the search for an award may go on."""

import time
from copy import copy


class Limit:
    """The time that a search has, and the work that it may do to better an award that it has.

    Work is counted in estimated seconds, and is meant to run out well before the clock does. So a
    search that is cut short still gives the same answer on a busy machine.
    """

    def __init__(self, seconds: float, *, settles: bool = False) -> None:
        """A search that `settles` stops at the first award that it finds."""
        self.work_left = 0 if settles else seconds / 4
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def part(self, share: float) -> "Limit":
        """A limit for a side task, which is given a share of the work that is left."""
        part = copy(self)
        part.work_left *= share
        return part

    def is_reached(self, *, has_award: bool) -> bool:
        return not self.seconds_left or (has_award and self.work_left <= 0)
