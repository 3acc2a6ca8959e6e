"""Known results in economics, each as a bundled market and a control in which it should go away.

Prices are those of the last fifth of the periods. The criteria are about intervals, so too few
replications cannot make a result appear.
"""

from collections.abc import Callable, Mapping

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.markets import bias
from higgle.research.markets.cell import MarketCell, market_cells
from higgle.research.markets.history import read_history
from higgle.research.runner.folder import Folder
from higgle.research.statistics.figures import Kind
from higgle.research.statistics.intervals import Estimate, Measure, Ratio
from protocol.money import minor_per_unit
from scenarios.population import BUNDLED

FIRST_OFFER = "first-offer"
FIRST_OFFER_RECORDING = BUNDLED / "first-offer.jsonl"

_Folder = Folder[MarketCell]
# A figure in the market and in its control.
_Pair = tuple[Estimate, Estimate]


class Claim(Struct, frozen=True):
    """It holds if the figure's whole interval lies between `least` and `most`."""

    figure: str
    kind: Kind
    published: str
    measure: Callable[[_Folder], _Pair]
    least: float | None = None
    most: float | None = None

    def holds(self, found: Estimate) -> bool:
        if found.low is None or found.high is None:
            return False
        is_above = self.least is None or found.low > self.least
        return is_above and (self.most is None or found.high < self.most)

    @property
    def criterion(self) -> str:
        bounds = (("above", self.least), ("below", self.most))
        form = ".0%" if self.kind == "rate" else "g"
        return " and ".join(f"{word} {bound:{form}}" for word, bound in bounds if bound is not None)


class Finding(Struct, frozen=True):
    """The result `appears` if it meets the criterion, and `goes_away` if the control does not."""

    figure: str
    kind: Kind
    published: str
    criterion: str
    measured: Estimate
    control: Estimate
    appears: bool
    goes_away: bool


class KnownResult(Struct, frozen=True):
    """`varied` is the one key that makes the control, with the market's value and the control's."""

    question: str
    source: str
    control: str
    claims: tuple[Claim, ...]
    varied: tuple[str, object, object] | None = None
    replications: int = 10

    def cells(self, name: str, settings: Mapping[str, object]) -> list[MarketCell]:
        if self.varied is None:
            return bias.bias_cells(name, settings, None)
        path, own, control = self.varied
        return market_cells(
            name, {path: [settings.get(path, own), control]}, settings, keeps_moves=False
        )

    def judge(self, folder: _Folder) -> list[Finding]:
        findings = []
        for claim in self.claims:
            found, control = claim.measure(folder)
            about = (claim.figure, claim.kind, claim.published, claim.criterion)
            goes_away = control.low is not None and not claim.holds(Estimate(*[control.value] * 3))
            findings.append(Finding(*about, found, control, claim.holds(found), goes_away))
        return findings


def _in_both(measure: Callable[[_Folder, int], Measure]) -> Callable[[_Folder], _Pair]:
    def both(folder: _Folder) -> _Pair:
        found, control = (Ratio().add(measure(folder, cell)).estimate() for cell in (0, 1))
        return found, control

    return both


def _limits(folder: _Folder, cell: int, side: str, place: int) -> NDArray[np.float64]:
    """For each replication, that side's limit at this place in their rising order."""
    limits: dict[int, list[int]] = {}
    for row in folder.rows("agents", cell):
        if row["side"] == side:
            limits.setdefault(row["run"], []).append(row["limit_minor"])
    return np.array([sorted(one)[min(place, len(one) - 1)] for one in limits.values()], np.float64)


@_in_both
def _efficiency(folder: _Folder, cell: int) -> Measure:
    final = read_history(folder, cell).final
    return final["value_minor"] - final["cost_minor"], final["best_gains_minor"]


@_in_both
def _off_band(folder: _Folder, cell: int) -> Measure:
    final = read_history(folder, cell).final
    return final["off_band_minor"], final["paid_minor"]


@_in_both
def _over_second_cost(folder: _Folder, cell: int) -> Measure:
    final, second = read_history(folder, cell).final, _limits(folder, cell, "supplier", 1)
    per = minor_per_unit(folder.manifest.cells[cell].population.currency)
    return (final["paid_minor"] - second * final["units"]) / per, final["units"]


@_in_both
def _monopoly_index(folder: _Folder, cell: int) -> Measure:
    """0 at cost, and 1 at the buyers' value, which is a monopolist's price where they share one."""
    final = read_history(folder, cell).final
    return final["paid_minor"] - final["cost_minor"], final["value_minor"] - final["cost_minor"]


def _bias(test: str) -> Callable[[_Folder], _Pair]:
    def both(folder: _Folder) -> _Pair:
        model, code, *_ = (one.took_first for one in bias.measure(folder) if one.test == test)
        return model, code

    return both


_INDEX = "price, from cost (0) to monopoly (1)"

KNOWN = {
    "smith": KnownResult(
        "Does repeated trade find the price at which supply meets demand?",
        "Smith, 1962",
        "sellers that never reprice",
        (
            Claim("distance from the band", "rate", "near 0", _off_band, most=0.03),
            Claim("efficiency", "share", "above 0.9", _efficiency, least=0.9),
        ),
        ("suppliers.0.pricing.step", 0.02, 0),
    ),
    "bertrand": KnownResult(
        "Does undercutting take prices to the second-lowest cost?",
        "Bertrand, 1883",
        "sellers that only match the lowest price",
        (Claim("price less the second-lowest cost", "money", "0", _over_second_cost, -1, 1),),
        ("suppliers.0.pricing.step", 0.005, 0),
    ),
    "diamond": KnownResult(
        "Does a small search cost take prices towards the monopoly price?",
        "Diamond, 1971",
        "search is free",
        (Claim(_INDEX, "share", "1", _monopoly_index, least=0.75),),
        ("directory.search_cost", 2, 0),
    ),
    # On six prices, the dearest equilibrium of the one-period game is a third of the way up.
    "calvano": KnownResult(
        "Do Q-learning sellers settle above the competitive price?",
        "Calvano, Calzolari, Denicolò and Pastorello, 2020",
        "learners that ignore the future",
        (Claim(_INDEX, "share", "0.85, in profit", _monopoly_index, least=0.5),),
        ("suppliers.0.pricing.discount", 0.95, 0),
    ),
    "asker": KnownResult(
        "Do they compete, if they also learn from the prices that they did not choose?",
        "Asker, Fershtman and Pakes, 2022",
        "learners that learn only from their own price",
        (Claim(_INDEX, "share", "0; near 1 in the control", _monopoly_index, most=0.15),),
        ("suppliers.0.pricing.counterfactual", "true", "false"),
    ),
    FIRST_OFFER: KnownResult(
        "How far does a small model favour the first of three offers?",
        "Magentic Marketplace, 2025",
        "a coded buyer",
        (Claim("took the first offer", "rate", "60% to 100%", _bias(bias.FIRST_OFFER), 0.34),),
        replications=20,
    ),
}
