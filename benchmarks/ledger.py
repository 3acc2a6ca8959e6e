"""Whether settling a deal slows as past deals pile up: `python benchmarks/ledger.py`."""

import asyncio
import time
from itertools import count

from buyer_agent.mandate import Mandate
from higgle.store.database import Database
from higgle.store.ledger import StoredLedger
from protocol.notary import TrustingNotary
from protocol.terms import Line, Opening, Party, Terms
from settlement.deal import ApprovalPolicy, Deal, SharedBudget
from settlement.gate import Clearance, Gate
from settlement.ledger import Ledger, MemoryLedger
from settlement.payer import Payer
from settlement.rails.memory import MemoryRail

PAST_DEALS = (1_000, 20_000)
TIMED_DEALS = 200
REPEATS = 5
SECONDS_APART = 600

TERMS = Terms((Line("Jeans", 100, 80_00),))
OPENING = Opening("s", 0, Party("Shop", "shop"), Party("Mill", "mill"), "mill", "USD", 1, TERMS)
MANDATE = Mandate(
    (Line("Jeans", 100, 10**6),),
    10**14,
    24 * 3600,
    policy=ApprovalPolicy(shared_budget=SharedBudget("All", 10**14)),
)


class Bookkeeper:
    """One buyer, item and budget, so that every past deal could count."""

    def __init__(self, ledger: Ledger) -> None:
        self._numbers, self._now = count(), 0
        self._gate = Gate(MANDATE, ledger, TrustingNotary("shop"), lambda: self._now)
        self._payer = Payer(ledger, MemoryRail(), lambda: self._now)

    async def settle(self, deals: int) -> float:
        """CPU seconds a deal."""
        started = time.process_time()
        for _ in range(deals):
            self._now += SECONDS_APART
            deal = Deal(f"deal_{next(self._numbers)}", OPENING, TERMS)
            self._gate.admit(deal)
            self._gate.place(clearance := Clearance(deal, "hash"))
            await self._payer.pay(clearance)
        return (time.process_time() - started) / deals


async def main() -> None:
    for name, make in (("memory", MemoryLedger), ("SQL", lambda: StoredLedger(Database(None)))):
        desks = [Bookkeeper(make()) for _ in PAST_DEALS]
        for desk, past in zip(desks, PAST_DEALS, strict=True):
            await desk.settle(past)
        rounds = [[await desk.settle(TIMED_DEALS) for desk in desks] for _ in range(REPEATS)]
        few, many = map(min, zip(*rounds, strict=True))
        print(
            f"{name}: {few * 1e6:.0f} µs a deal after {PAST_DEALS[0]:,}, "
            f"{many * 1e6:.0f} µs after {PAST_DEALS[1]:,}; ratio {many / few:.2f}"
        )


if __name__ == "__main__":
    asyncio.run(main())
