"""Seeded fault schedules, from award to payment: `python -m tests.settlement.schedules 10000`.

The engine, the signatures and the store's SQL are the real ones. The network and the rail are
played here. A crash drops every object and any open transaction, and keeps what was committed.
A restore puts back a copy of the store from any earlier step, while the rail remembers everything.
"""

import asyncio
import random
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from buyer_agent.purchase import Purchase
from higgle.operations.reconcile import reconcile
from higgle.operations.waiting import approvals as waiting_approvals
from higgle.store.store import Store
from higgle.world import parties
from higgle.world.drivers import Driver, Network
from higgle.world.stored import StoredWorld
from negotiation.journal import Agreed, Finished
from protocol.notary import SigningNotary
from protocol.signing import Identity
from settlement import approvals
from settlement.payer import Payer
from settlement.rails.rail import RailError
from settlement.rulings import Ruling
from tests.settlement.faults import MOVED, Bank, Crash, Faults, Line, crash_around_commits
from tests.settlement.shop import HOUR, NO_LIMIT, Clock, scenario

POLICIES = {
    "nobody": {"approval_threshold_minor": NO_LIMIT},
    "one person": {},
    "two people": {"second_approval_threshold_minor": 20_000_00},
}
PAUSES = (0, 0, 0, 30, 2 * HOUR, 100 * HOUR)
MAX_RESTARTS = 60
NOWHERE = Path(__file__).with_name("in-memory")
KEYS = {name: Identity.derive(b"", name) for name in ("Corner Shop", "Alder Mills", "Brightwater")}


class Schedule:
    """`answer` is what the people do: approve, reject or ignore. Time passes only in `pauses`.

    The buyer's store is put back `restores` times. `served` suppliers keep theirs elsewhere.
    """

    def __init__(self, faults, policy, answer, pauses, restores=0, served=False):
        self.faults, self.answer, self.pauses = faults, answer, pauses
        self.clock, self.bank = Clock(), Bank(faults)
        self.store = Store(NOWHERE, self.clock, in_memory=True)
        self.sellers = Store(NOWHERE, self.clock, in_memory=True) if served else self.store
        self.restores, self._copies = restores, []
        faults.on_step = self._copy
        self.order = self.store.add_purchase(scenario(**POLICIES[policy]), 0, "local")
        self.policy, self.finished, self._agreed = policy, None, 0
        self._started = self.clock.now
        self.lines = {
            KEYS[spec.name].did: Line(lambda spec=spec: self._supplier(spec), faults)
            for spec in self.order.scenario.suppliers
        }
        for store in {self.store, self.sellers}:
            crash_around_commits(store.database, faults)

    def _copy(self):
        connection = self.store.database._connection
        if self.restores and not connection.in_transaction and self.faults.random.random() < 0.3:
            self._copies.append(connection.serialize())

    def _last_ending(self):
        journal = self._world(self.store).journal_of(KEYS[self.order.scenario.buyer.name].did)
        return next((e for e in journal.read(self.order.id)[-1:] if isinstance(e, Finished)), None)

    def _is_over(self):
        """`already_paid` waits for a person to cancel it."""
        return not self.store.unfinished() or getattr(self.finished, "cause", "") == "already_paid"

    def _restore(self):
        """Most often once the purchase is over, since that is when there is most to forget."""
        draw = self.faults.random
        if self.restores and self._copies and (self._is_over() or draw.random() < 0.2):
            self.store.database._connection.deserialize(draw.choice(self._copies))
            self.restores, self.finished = self.restores - 1, self._last_ending()
            self.faults.struck["restore"] += 1
            self.answer = draw.choice([self.answer] * 3 + ["approve", "reject", "ignore"])
            for line in self.lines.values():
                line.restart()

    def _world(self, store):
        world = StoredWorld(store)
        world.notary = lambda side, name: SigningNotary(KEYS[name])
        world.clock = self.clock
        return world

    def _supplier(self, spec):
        return self._world(self.sellers).add_from_file(
            spec, "USD", 0, parties.on_demand(spec.negotiator)
        )

    def _watch(self, event):
        self._agreed += isinstance(event, Agreed)
        self.faults.armed = self._agreed >= len(self.lines)
        if isinstance(event, Finished):
            self.finished = event

    async def run(self):
        """Do what `higgle resume` and the people would, until the store has nothing left."""
        for _ in range(MAX_RESTARTS):
            self._restore()
            if self._is_over():
                break
            try:
                await self._between_runs()
                await self._purchase().run_async()
            except Crash:
                for line in self.lines.values():
                    line.restart()
            self.clock.now += self.faults.random.choice(self.pauses)
        self.faults.armed = False
        await self.faults.land_late_requests()
        with self.store, self.sellers:
            await (self._check_restored() if self.faults.struck["restore"] else self._check())
        return self.finished

    async def _between_runs(self):
        ledger, draw = self.store.ledger, self.faults.random
        approvals.expire_overdue(ledger, self.clock.now)
        for waiting in waiting_approvals(self.store):
            if self.answer == "ignore":
                self.clock.now = waiting.expires_at + 1
                continue
            approve, by = self.answer == "approve", f"person {len(waiting.rulings)}"
            approvals.rule(
                ledger, waiting.id, Ruling("approve" if approve else "reject", by), self.clock.now
            )
        for attempt in ledger.attempts(self.order.id):
            if attempt.reference and draw.random() < 0.5:
                self.bank.settle(attempt.reference)
                with suppress(RailError):
                    await Payer(ledger, self.bank, self.clock).refresh(attempt)

    def _purchase(self):
        spec, lines = self.order.scenario, self.lines
        world = self._world(self.store)
        world.watchers[KEYS[spec.buyer.name].did] = self._watch
        buyer = world.buyer(parties.brief_of(spec), parties.mandate_of(spec))
        listings = [one for line in lines.values() for one in parties.listings_of(line.supplier)]
        network = Network(lambda need: listings, lambda to: lines[to.did])
        purchase = Purchase(self.order.id, buyer, self.bank, 0, stored_at=self.order.created_at)
        return Driver(purchase, parties.on_demand(spec.buyer.negotiator), network)

    async def _check_restored(self):
        """A restored store may fail to close its deal. It never pays twice, nor hides a payment."""
        bank, ledger, finished = self.bank, self.store.ledger, self.finished
        moved = {r: bank.transfers[r] for r, s in bank.statuses.items() if s in MOVED}
        assert len({one.part for one in moved.values()}) == len(moved), "a part was paid twice"
        assert len({one.payee for one in moved.values()}) <= 1, "two suppliers were paid"
        differences = (await reconcile(self.store, bank)).differences
        if finished.outcome == "settled":
            total = ledger.reservation(self.order.id).deal.terms.total_minor
            assert sum(one.amount_minor for one in moved.values()) == total
            assert sum(max(one.posted_minor, 0) for one in ledger.balances().values()) == total
            assert differences == []
        else:
            assert {(one.kind, one.reference) for one in differences} == {
                ("unrecorded", reference) for reference in moved
            }
        assert list(self.store.audit.problems()) == []

    async def _check(self):
        store, bank = self.store, self.bank
        moved = [bank.transfers[r] for r, s in bank.statuses.items() if s in MOVED]
        sellers = self.sellers.database.run("SELECT supplier FROM stock WHERE held_until IS NULL")
        held = store.ledger.reservation(self.order.id)
        assert len({one.part for one in moved}) == len(moved), "a part was paid twice"
        assert not store.unfinished(), "the purchase never finished"
        assert {(one.payee,) for one in moved} == set(sellers), "a sale and a payment differ"
        if self.finished.outcome == "settled":
            assert sum(one.amount_minor for one in moved) == held.deal.terms.total_minor
            assert len(sellers) == 1
            self._check_approval(held)
        else:
            assert (moved, held) == ([], None), "money is left with no deal"
            self._check_no_deal()
        assert (await reconcile(store, bank)).differences == []
        balances = store.ledger.balances().values()
        assert sum(one.posted_minor for one in balances) == 0
        assert not any(one.pending_minor for one in balances)
        assert list(store.audit.problems()) == []

    def _check_approval(self, held):
        if needed := list(POLICIES).index(self.policy):
            approval = self.store.ledger.approval(held.approval_id)
            assert (self.answer, approval.status, approval.deal) == (
                "approve",
                "approved",
                held.deal,
            )
            assert len({ruling.by for ruling in approval.rulings}) == needed

    def _check_no_deal(self):
        """A deal may end unmade only by a refusal, or because time ran out on its offers."""
        asked = self.store.ledger.approvals()
        if self.policy != "nobody" and self.answer != "approve":
            assert self.finished.cause in ("approval_rejected", "approval_expired")
            assert len(asked) == 1, "a refusal was followed by another request"
        else:
            assert self.clock.now - self._started >= HOUR, "the deal was lost"


def random_schedule(seed):
    draw = random.Random(f"plan {seed}")
    answer = draw.choice(["approve"] * 6 + ["reject", "ignore"])
    pauses = draw.choice([PAUSES, PAUSES[:-1], [0]])
    faults, policy = Faults(seed, draw.randint(1, 12)), draw.choice([*POLICIES])
    return Schedule(faults, policy, answer, pauses, draw.choice([0, 0, 1, 3]), draw.random() < 0.5)


async def run_seeds(seeds):
    """How often each fault struck, and each ending came about."""
    tally = Counter()
    for seed in seeds:
        schedule = random_schedule(seed)
        try:
            finished = await schedule.run()
        except Exception as error:
            error.add_note(f"Seed {seed}")
            raise
        ending = f"{finished.outcome} {finished.cause}".strip()
        if schedule.faults.struck["restore"]:
            has_paid = any(status in MOVED for status in schedule.bank.statuses.values())
            ending = f"restored, {'paid' if has_paid else 'unpaid'}: {ending}"
        tally += schedule.faults.struck + Counter([ending])
    return tally


if __name__ == "__main__":
    for name, times in sorted(asyncio.run(run_seeds(range(int(sys.argv[1])))).items()):
        print(f"{times:7,}  {name}")
