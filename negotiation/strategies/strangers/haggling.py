"""Strangers that concede as people do.

The ranges come from 625 dialogues of CraigslistBargain (He, Chen, Balakrishnan and Liang, 2018),
in which crowd workers haggle over real listings. A pattern found the prices, so these are rough.

| Measured | Quartiles |
|---|---|
| A first concession, of the list price | 0.07, 0.11, 0.19 |
| A concession, of the gap (one in five is about half) | 0.29, 0.50, 0.62 |
| A concession, of one's own last | 0.33, 0.51, 1.1 |
| A concession, of the other side's last | 0.40, 0.75, 1.6 |
| The last gap before a deal, of the list price | 0.05, 0.10, 0.17 |
| The round unit of a price, of the list price (one in ten is under 0.007) | 0.025, 0.05, 0.14 |
| The share of a dialogue's messages that name a new price | 0.20, 0.28, 0.36 |

One dialogue in ten fails when the last gap is under a tenth of the list price, and one in three at
0.3 to 0.4. Those people had no costs and wide margins, so steps, units and last gaps are
drawn from the low end. `keep` and `patience` are chosen, not measured.
"""

from itertools import pairwise
from math import log10
from random import Random

from msgspec import Struct

from negotiation.strategies.strangers.ratchet import concede_to, giving, is_offered, tougher
from negotiation.strategies.tactic import direction, position, progress
from negotiation.view import Decision, Negotiator, View
from protocol.seeds import happens

# However few the rounds, a person finds time to name about this many prices.
_PRICES_NAMED = 4


def _steps(view: View) -> list[int]:
    """The size of each concession that this side has made."""
    prices = dict.fromkeys([view.opening_minor, *(offer.worth_minor for offer in view.my_offers)])
    return [abs(after - before) for before, after in pairwise(prices)]


class Haggler(Struct, frozen=True):
    """Names a new, round price in the share `pace` of rounds, and takes one within `near` of it.

    It keeps back `keep` of its room, and gives most of that up as time runs out. After `patience`
    of the rounds it may leave an offer beyond its limit, and the wider the gap the likelier.
    """

    pace: float
    unit: float
    near: float
    keep: float
    patience: float

    def step(self, view: View, gap: int) -> float:
        raise NotImplementedError

    def decide(self, view: View) -> Decision:
        mine, sign, time = position(view), direction(view), progress(view)
        if view.closing or not view.their_offers:
            return concede_to(view, mine)
        gap = sign * (view.their_offers[-1].worth_minor - mine)
        apart, utmost = (
            gap / view.list_price_minor,
            giving(view, 1 - self.keep * (1 - 0.8 * time**3)),
        )
        is_last, chance = time == 1, (view.seed, view.counterparty)
        if is_offered(view, utmost) and (apart <= self.near or is_last):
            return Decision.accept()
        is_weary = self.patience < time < 1 and not is_offered(view, view.limit_minor)
        if is_weary and happens(0.05 + 0.85 * apart, *chance, "leaves"):
            return Decision.walk_away()
        if is_last:
            price = mine + sign * max(self.step(view, gap), gap / 2)
        elif happens(max(self.pace, _PRICES_NAMED / view.rounds), *chance, str(view.round)):
            price = mine + sign * self.step(view, gap)
        else:
            return concede_to(view, mine)
        return concede_to(view, self._rounded(view, price, utmost))

    def _rounded(self, view: View, price: float, utmost: float) -> float:
        """The nearest multiple of a unit such as 50 or 100 that does not pass `utmost`."""
        most, sign = max(self.unit * view.list_price_minor, 1), direction(view)
        power = 10 ** int(log10(most))
        unit = 5 * power if 5 * power <= most else power
        return tougher(view, round(price / unit) * unit, sign * (sign * utmost // unit) * unit)


class Splitter(Haggler, frozen=True):
    """Gives `share` of the gap, and offers to split the difference once that is small."""

    share: float

    def step(self, view: View, gap: int) -> float:
        return gap * (0.5 if gap <= 2 * self.near * view.list_price_minor else self.share)


class Dwindler(Haggler, frozen=True):
    """Gives `first` of the list price, and then each time `shrink` times as much."""

    first: float
    shrink: float

    def step(self, view: View, gap: int) -> float:
        return self.first * view.list_price_minor * self.shrink ** len(_steps(view))


class Matcher(Haggler, frozen=True):
    """Gives `first` of the list price, and beyond that `ratio` of all that they have given."""

    first: float
    ratio: float

    def step(self, view: View, gap: int) -> float:
        theirs = abs(view.their_offers[-1].worth_minor - view.their_offers[0].worth_minor)
        given = abs(position(view) - view.opening_minor)
        return self.first * view.list_price_minor + self.ratio * theirs - given


class Firm(Haggler, frozen=True):
    """Gives `share` of the gap `times` times, and then holds until the last round."""

    share: float
    times: int

    def step(self, view: View, gap: int) -> float:
        return gap * self.share if len(_steps(view)) < self.times else 0


def draw(random: Random) -> Negotiator:
    """One haggler, of a random kind and with random parameters."""
    between = random.uniform
    pace, unit, near = between(0.2, 0.36), between(0.007, 0.025), between(0.03, 0.1)
    manner = pace, unit, near, between(0.15, 0.45), between(0.5, 0.95)
    share, first = between(0.2, 0.5), between(0.04, 0.11)
    kinds: list[Negotiator] = [
        Splitter(*manner, share),
        Dwindler(*manner, first, shrink=between(0.35, 0.9)),
        Matcher(*manner, first, ratio=between(0.4, 1.6)),
        Firm(*manner, share, times=random.randint(1, 2)),
    ]
    return random.choice(kinds)
