"""Offers per CPU-second: one sweep worker against tuned NegMAS, taking turns in one process.

Both play one buyer against three suppliers for 20 rounds, everyone conceding along (t/T)^4.
higgle runs every guard, awards and pays a deal, and turns its journals into result tables. NegMAS
has its callbacks and state copies switched off, and negotiators that compute a price directly.
"""

import random
import time
from statistics import median

from negmas import ResponseType, SAOMechanism, SAOResponse, make_issue, make_os
from negmas.sao import SAOCallNegotiator

from higgle.research.runner.job import Chunk
from higgle.research.runner.play import play_chunk
from higgle.research.runner.worker import tune_collector
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob

ROUNDS, PURCHASES, TURNS = 20, 200, 9
TARGET, RESERVATION, LIST_PRICE, COSTS = 70_00, 88_00, 104_00, (76_00, 92_00)


class NegmasBoulware(SAOCallNegotiator):
    def __init__(self, name, opening, limit):
        super().__init__(name=name, id=name)
        self.opening, self.room, self.offers = opening, limit - opening, 0

    def __call__(self, state, dest=None):
        price = self.opening + int(self.room * (state.step / (ROUNDS - 1)) ** 4)
        theirs = state.current_offer
        if theirs is not None and (price - theirs[0]) * self.room >= 0:
            return SAOResponse(ResponseType.ACCEPT_OFFER, theirs)
        self.offers += 1
        return SAOResponse(ResponseType.REJECT_OFFER, (price,))


class Forgetful(SAOMechanism):
    """The stock mechanism deep-copies its state at every step, for its history."""

    @property
    def state4history(self):
        return {"step": self.state.step, "new_offers": self.state.new_offers}


def negmas_offers(seed):
    draws, offers = random.Random(seed), 0
    prices = make_os([make_issue((TARGET, LIST_PRICE), "price")])
    for _ in range(3 * PURCHASES):
        session = Forgetful(
            outcome_space=prices,
            n_steps=ROUNDS,
            extra_callbacks=False,
            sync_calls=True,
            name="session",
            id="session",
        )
        buyer = NegmasBoulware("buyer", TARGET, RESERVATION)
        supplier = NegmasBoulware("supplier", LIST_PRICE, draws.randint(*COSTS))
        session.add(buyer)
        session.add(supplier)
        if session.run().has_error:
            raise RuntimeError(session.state.error_details)
        offers += buyer.offers + supplier.offers
    return offers


def higgle_offers(seed):
    chunk = Chunk(SweepJob, 0, CELL, seed, range(PURCHASES))
    return len(play_chunk(chunk).tables["offers"])


def rate(play, seed):
    start = time.process_time()
    return play(seed) / (time.process_time() - start)


(CELL,) = build_cells(
    "ceiling", {}, {"buyer.negotiator": "boulware", "suppliers.*.negotiator": "boulware"}
)


def ratios():
    """For each turn but the first, higgle's rate over NegMAS's."""
    tune_collector()
    return [rate(higgle_offers, n) / rate(negmas_offers, n) for n in range(TURNS + 1)][1:]


if __name__ == "__main__":
    found = ratios()
    print(f"{median(found):.2f} times ({min(found):.2f} to {max(found):.2f} over {TURNS} turns)")
