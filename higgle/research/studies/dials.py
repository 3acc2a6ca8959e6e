"""The `blend`s that the exploit search tries: those that it begins with, and their offspring."""

from collections.abc import Collection, Sequence
from math import log2
from random import Random

from msgspec import Struct

from protocol.rulebook import BUYER, Side

Dials = dict[str, float]


class _Range(Struct, frozen=True):
    low: float
    high: float
    places: int = 2


# Leaving and slips only lose deals, so those dials are not searched.
_RANGES = {
    "beta": _Range(-5, 5),  # In octaves, so from 1/32 to 32.
    "clock": _Range(0, 1),
    "mirror": _Range(0, 1),
    "keep": _Range(0, 1),
    "bluff": _Range(0, 1),
    "opening": _Range(0.02, 2),
    "stop": _Range(0.02, 1.2, 4),
    "ultimatum": _Range(0, 0.5, 3),
    "trend": _Range(0, 4),
    "shade": _Range(0, 1),
}
# The dials that every candidate has. Each of the rest is off until it is set.
_PLAIN: Dials = {"beta": 1, "clock": 1, "mirror": 0, "keep": 0, "bluff": 0}
_SURVIVING_SHARE = 0.25
_CROSSING, _SWITCHING_OFF = 0.2, 0.15
# A mutation's size, as a share of the dial's range, is drawn evenly between these powers of two.
# Small ones matter, since a price just short of the other side's limit takes the most.
_SIZES = (-6.0, -1.0)
# A dial that the parent uses is this many times as likely to be changed.
_IN_USE = 3
_STOP_MARGIN = 0.05


class Breeder:
    """`limits` has the ends of the other side's limit, as shares of the list price."""

    def __init__(self, side: Side, limits: tuple[float, float], random: Random) -> None:
        self._known, self._random = _known(side, *limits), random
        openings = _RANGES["opening"]
        # Where a price is worth trying when its dial is first set. Any other dial starts small.
        self._starts = {
            "opening": (openings.low, limits[0]) if side is BUYER else (limits[1], openings.high),
            "stop": (limits[0] - _STOP_MARGIN, limits[1] + _STOP_MARGIN),
        }

    def first_generation(self, size: int) -> list[Dials]:
        """The known exploits, and then their children."""
        return self._filled(list(map(_tidy, self._known[:size])), size)

    def next_generation(self, field: Sequence[Dials], scores: Sequence[float]) -> list[Dials]:
        """The survivors, best first, and then their children."""
        # Those with one score play alike, and would crowd out the rest. The simplest stands in.
        simplest_first = sorted(zip(scores, field, strict=True), key=lambda n: len(_used(n[1])))
        by_score = dict(reversed(simplest_first))
        best = sorted(by_score, reverse=True)[: round(_SURVIVING_SHARE * len(field))]
        return self._filled([by_score[score] for score in best], len(field))

    def _filled(self, parents: list[Dials], size: int) -> list[Dials]:
        field, random = list(parents), self._random
        while len(field) < size:
            # The better a parent, the more children it has.
            child = dict(parents[min(random.randrange(len(parents)) for _ in range(2))])
            if random.random() < _CROSSING:
                child |= {n: v for n, v in random.choice(parents).items() if random.random() < 0.5}
            weights = [_IN_USE if name in _used(child) else 1 for name in _RANGES]
            for name in random.choices(list(_RANGES), weights, k=random.randint(1, 3)):
                self._mutate(child, name)
            if (child := _tidy(child)) not in field:
                field.append(child)
        return field

    def _mutate(self, dials: Dials, name: str) -> None:
        span, random = _RANGES[name], self._random
        step = random.gauss(0, (span.high - span.low) * 2 ** random.uniform(*_SIZES))
        if name == "beta":
            dials[name] *= 2**step
        elif name not in dials:
            dials[name] = random.uniform(*self._starts.get(name, (0, abs(step))))
        elif name not in _PLAIN and random.random() < _SWITCHING_OFF:
            del dials[name]
        else:
            dials[name] += step


def _known(side: Side, lowest: float, highest: float) -> list[Dials]:
    """The obvious exploits, with the likeliest first, since a small search takes only those."""
    best, worst = (lowest, highest) if side is BUYER else (highest, lowest)
    good, middle = (best + part * (worst - best) for part in (0.25, 0.5))
    far = _RANGES["opening"].low if side is BUYER else _RANGES["opening"].high
    # A little shade lets the supplier with the lowest cost win, which leaves the most to take.
    shade = 0 if side is BUYER else 0.02
    still: Dials = {"clock": 0}
    last: Dials = {"clock": 0, "ultimatum": 0, "shade": shade}
    return [
        # Never move, but for taking the last offer that is within the limit.
        still | {"bluff": 0 if side is BUYER else 1},
        # Stand still, and then name a price that the other side can probably just meet.
        last | {"stop": middle},
        # Open far out, so that large concessions cost nothing.
        {"opening": far, "stop": good, "shade": shade},
        # Stand still, and then ask for a little more than their last offer.
        last | {"ultimatum": 0.02, "keep": 0.05},
        # Creep to a fixed share of the list price.
        {"stop": best if side is BUYER else middle, "shade": shade},
        # Split what lies between the best limit that they could have and our own.
        last | {"stop": best, "shade": 0.4},
        # Ask for where their concessions are heading.
        last | {"trend": 1, "ultimatum": 0.005},
        # Make token concessions, for one that rewards any step or punishes none.
        last | {"clock": 0.05, "stop": good},
        # Rush to a false floor, and hold it.
        {"beta": 8, "stop": middle, "shade": 0.2},
        # Return a part of each concession, and give little else.
        {"clock": 0.15, "mirror": 0.6, "keep": 0.1},
        # Stand far out, so that they bid for a deal, and take that bid if it leaves a margin.
        last | {"opening": far, "stop": worst, "shade": 0.4},
        # Look generous from far out, and then meet their last offer.
        last | {"opening": far, "clock": 0.6, "keep": 0.02},
        # Concede late, and keep a margin.
        {"beta": 0.1, "keep": 0.2},
    ]


def _tidy(dials: Dials) -> Dials:
    """In order, in range and short enough to type, without the dials that would do nothing."""
    given, tidy = _PLAIN | dials, {}
    for name, span in _RANGES.items():
        if name in given:
            value = log2(given[name]) if name == "beta" else given[name]
            value = float(min(max(value, span.low), span.high))
            tidy[name] = round(2**value if name == "beta" else value, span.places)
    idle = {
        "trend": "ultimatum" not in tidy or not tidy.get("trend"),
        "shade": tidy.keys().isdisjoint(("stop", "ultimatum")) or not tidy.get("shade"),
    }
    return {name: value for name, value in tidy.items() if not idle.get(name)}


def _used(dials: Dials) -> Collection[str]:
    return [name for name, value in dials.items() if value != _PLAIN.get(name)]
