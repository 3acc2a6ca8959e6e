"""A mixed-integer program with whole coefficients, and the call to HiGHS that solves it."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

# The coefficient of each variable, by its number.
Sum = dict[int, int]

_STDOUT = threading.Lock()


class Answer(NamedTuple):
    """No solution costs less than `bound`, which is infinite if there is none."""

    values: list[int] | None
    bound: float
    is_final: bool


class Program:
    """Whole variables from zero up, whose cost is to be least."""

    def __init__(self) -> None:
        self.costs: list[float] = []
        self.highs: list[int] = []
        self.rows: list[tuple[Sum, float, float]] = []

    def variable(self, cost: float = 0, high: int = 1) -> int:
        self.costs.append(cost)
        self.highs.append(high)
        return len(self.costs) - 1

    def require(self, terms: Sum, low: float = -inf, high: float = inf) -> None:
        self.rows.append((terms, low, high))

    def minimise(self, seconds: float) -> Answer:
        terms, lows, highs = zip(*self.rows, strict=True)
        matrix = csr_array(
            (
                np.array([value for row in terms for value in row.values()], float),
                [variable for row in terms for variable in row],
                np.cumsum([0, *map(len, terms)]),
            ),
            (len(terms), len(self.costs)),
        )
        with _silence():
            result = milp(
                self.costs,
                integrality=1,
                bounds=Bounds(0, self.highs),
                constraints=LinearConstraint(matrix, lows, highs),
                options={"time_limit": max(seconds, 0), "mip_rel_gap": 0},
            )
        if result.status == 2:
            return Answer(None, inf, True)
        values = None if result.x is None else [round(value) for value in result.x]
        return Answer(values, result.mip_dual_bound or 0, result.status == 0)


@contextmanager
def _silence() -> Iterator[None]:
    """Some of HiGHS's debugging lines go to C's stdout whatever its options say."""
    with _STDOUT, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        stdout = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            ctypes.CDLL(None if os.name == "posix" else "ucrtbase").fflush(None)
            os.dup2(stdout, 1)
            os.close(stdout)
