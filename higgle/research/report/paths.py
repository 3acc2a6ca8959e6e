"""How bids and asks move, round by round, over all of a cell's negotiations."""

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.sweeps.results import Results
from protocol.money import minor_per_unit

_SENDERS = ("buyer", "supplier")
# The deciles of this many offers are steady to the eye, and a cell may have billions.
_ENOUGH_OFFERS = 200_000


class Band(Struct, frozen=True):
    """The median and the first and last deciles of one side's offers, in whole units."""

    rounds: list[int]
    low: NDArray[np.float64]
    median: NDArray[np.float64]
    high: NDArray[np.float64]


def concession_bands(results: Results, cell: int) -> dict[str, Band]:
    """By sender, from the cell's first runs. A side that made no offer is left out."""
    pieces: dict[str, list[NDArray[np.float64]]] = {sender: [] for sender in _SENDERS}
    seen = 0
    for chunk in results.counted_chunks("offers", cell):
        for sender in _SENDERS:
            own = chunk.filter(pc.equal(chunk["sender"], sender))
            if len(own):
                pieces[sender].append(np.array([own["round"], own["unit_price_minor"]], np.float64))
        if (seen := seen + len(chunk)) >= _ENOUGH_OFFERS:
            break
    per = minor_per_unit(results.manifest.cells[cell].scenario.currency)
    return {sender: _band(np.hstack(own), per) for sender, own in pieces.items() if own}


def _band(offers: NDArray[np.float64], per: int) -> Band:
    rounds, prices = offers
    numbers = np.unique(rounds).astype(int).tolist()
    deciles = [np.quantile(prices[rounds == number], [0.1, 0.5, 0.9]) for number in numbers]
    return Band(numbers, *(np.array(deciles).T / per))
