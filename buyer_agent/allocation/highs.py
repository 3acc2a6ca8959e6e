"""One call to HiGHS, through `scipy.optimize.milp`."""

import ctypes
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import gcd, inf
from operator import mul
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from buyer_agent.allocation.limit import Limit

# The coefficient of each variable, by its number.
Sum = dict[int, int]
# A sum, and the least and the most that it may come to.
Row = tuple[Sum, float, float]

# Our models are nearly whole when relaxed, so these cost more time than they save.
OPTIONS = {
    "mip_rel_gap": 0,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
}
# About how many seconds a variable adds to the first node, and to each later one.
ROOT_WORK, NODE_WORK = 7e-5, 2e-6
MOST_NODES = 10**9

_STDOUT = threading.Lock()


class Box(NamedTuple):
    """The least and the most of each variable, and whether it may be a fraction."""

    lows: list[int]
    highs: list[int]
    is_loose: list[bool]

    @property
    def work(self) -> float:
        """HiGHS walks through up to a thousand values of each whole variable."""
        steps = [
            0 if loose else min(high - low, 1000)
            for low, high, loose in zip(*self, strict=True)
            if low < high
        ]
        return 0.002 + ROOT_WORK * (len(steps) + sum(steps) / 30)

    def rounded(self, point: list[float]) -> list[int]:
        return list(map(min, self.highs, map(max, self.lows, map(round, point))))

    def around(self, variable: int, value: int) -> list["Box"]:
        """The parts of the box in which a variable is below, above and at a value."""
        boxes = []
        least, most = self.lows[variable], self.highs[variable]
        for low, high in (least, value - 1), (value + 1, most), (value, value):
            if low <= high:
                boxes.append(box := Box(self.lows.copy(), self.highs.copy(), self.is_loose))
                box.lows[variable], box.highs[variable] = low, high
        return boxes


class Result(NamedTuple):
    """The `bound` is infinite if nothing in the box costs less than the cutoff."""

    point: list[float] | None
    bound: float
    is_final: bool


def optimise(
    costs: list[int],
    rows: list[Row],
    box: Box,
    limit: Limit,
    cutoff: float,
    nodes: int = 0,
) -> Result:
    """The cheapest point in a box, within HiGHS's tolerances, as far as `nodes` or the work go.

    With no work left and nothing to better, it is the first point that is found.
    """
    spans = list(map(int.__sub__, box.highs, box.lows))
    constraint = _shifted(rows, box.lows, spans)
    paid = sum(map(mul, costs, box.lows))
    if constraint is None or paid >= cutoff:
        return Result(None, inf, True)
    prices = np.array(costs, float) * np.array(spans, bool)
    scale = max(prices.max() / 1e9, 1)
    node_work = NODE_WORK * (np.count_nonzero(spans) + 100)
    options = OPTIONS | {
        "time_limit": limit.seconds_left,
        "node_limit": nodes or max(min(int(limit.work_left / node_work), MOST_NODES), 1),
        "objective_bound": float((cutoff * (1 + 1e-9) - paid) / scale),
    }
    if limit.work_left <= 0 and cutoff == inf and not nodes:
        options |= {"node_limit": MOST_NODES, "mip_rel_gap": 1}
    with _silence():
        result = milp(
            prices / scale,
            integrality=np.logical_not(box.is_loose),
            bounds=Bounds(0, spans),
            constraints=constraint,
            options=options,
        )
    limit.work_left -= box.work + node_work * (result.mip_node_count or 0)
    if result.status == 2:
        return Result(None, inf, True)
    point = None if result.x is None else (result.x + box.lows).tolist()
    is_final = result.status == 0 and not options["mip_rel_gap"]
    least = result.fun if is_final else result.mip_dual_bound
    return Result(point, paid + max(least or 0, 0) * scale, is_final)


def _shifted(rows: list[Row], lows: list[int], spans: list[int]) -> LinearConstraint | None:
    """The rows in terms of each variable's rise from its least, or None if one cannot be met.

    This is done in whole numbers, so a small box has small figures, however large the order.
    """
    factors: list[float] = []
    variables: list[int] = []
    starts, floors, ceilings = [0], [], []
    is_shifted = any(lows)
    for terms, low, high in rows:
        fixed = sum([lows[each] * terms[each] for each in terms]) if is_shifted else 0
        free = {each: factor for each, factor in terms.items() if spans[each] and factor}
        low, high = low - fixed, high - fixed
        if not free:
            if not low <= 0 <= high:
                return None
            continue
        unit = gcd(*free.values())
        low = low if low == -inf else -(-low // unit)
        high = high if high == inf else high // unit
        sizes = list(map(abs, free.values()))
        scale = max(min(sizes) / unit, max(sizes) / unit / 1e6)
        factors += [factor / unit / scale for factor in free.values()]
        variables += free
        starts.append(len(variables))
        floors.append(low / scale)
        ceilings.append(high / scale)
    matrix = csr_array((factors, variables, starts), (len(floors), len(spans)))
    return LinearConstraint(matrix, floors, ceilings)


@contextmanager
def _silence() -> Iterator[None]:
    """Some of HiGHS's debugging lines go to C's stdout whatever its options say."""
    with _STDOUT, Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unrecognized options")
        stdout = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            ctypes.CDLL(None if os.name == "posix" else "ucrtbase").fflush(None)
            os.dup2(stdout, 1)
            os.close(stdout)
