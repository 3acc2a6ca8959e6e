"""Seeded fault schedules over an order's whole life: `python -m tests.settlement.lives 10000`.

Each runs the real commands' code, from the award until both sides' queues are empty, while goods
arrive, weeks pass and people act at random. The network and the rail are played, as are crashes
and restores. What may be paid is worked out here, from the goods and the people alone.
"""

import asyncio
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

from higgle.operations import purchases, waiting
from higgle.operations.orders import export, suppliers, upkeep
from higgle.operations.orders.actions import Instruction
from higgle.operations.orders.ways_out import carry_out
from higgle.operations.reconcile import reconcile
from higgle.operations.resume import resume_all
from higgle.store.orders import OrderFilter
from higgle.store.store import Store
from higgle.world import parties
from higgle.world.drivers import Network
from higgle.world.order_book import OrderBook
from higgle.world.stored import StoredWorld
from negotiation.journal import Agreed
from protocol.errors import HiggleError, PeerError
from protocol.signing import Identity
from scenarios.load import load_scenario
from settlement import approvals
from settlement.orders import life
from settlement.rulings import Ruling
from tests.settlement.faults import Bank, Crash, Faults, Line, crash_around_commits
from tests.settlement.shop import HOUR, Clock

DAY = 24 * HOUR
CREDIT_DAYS = {"prepaid": None, "net_30": 30, "cod": 0}
QUANTITY = 300
PAUSES = (0, 0, 0, 60, 2 * HOUR, DAY, 4 * DAY, 16 * DAY, 31 * DAY)
BUYERS_ACTS = (
    ("receive",) * 8 + ("pay", "resolve") * 3 + ("dispute", "refund", "cancel", "write-off")
)
SELLERS_ACTS = ("refund", "refund", "resolve", "cancel")
KEYS = {name: Identity.derive(b"", name) for name in ("Corner Shop", "Alder Mills", "Brightwater")}
SCENARIOS = {
    (terms, threshold): load_scenario(
        Path(__file__).with_name("life.yaml"),
        {
            "buyer.approval_threshold": threshold,
            "buyer.terms.payment_terms": terms,
            "suppliers.*.terms.payment_terms": terms,
        },
    )
    for terms in CREDIT_DAYS
    for threshold in (10_000, 100_000)
}


class OneProcessStore(Store):
    """In memory, with keys that cost nothing to derive, and no files for locks."""

    def __init__(self, clock):
        super().__init__(Path("in-memory"), clock, in_memory=True)

    def identity(self, side, name):
        return KEYS[name]

    def lock(self, purchase):
        return nullcontext()

    def is_running(self, name):
        return False


class Life:
    """`served` suppliers keep their own store, which is never put back, and check the rail."""

    def __init__(self, seed):
        self.draw = draw = random.Random(f"life {seed}")
        self.faults, self.clock = Faults(seed, draw.randint(0, 3)), Clock()
        self.bank, self.store = Bank(self.faults), OneProcessStore(self.clock)
        self.served, self.restores = draw.random() < 0.5, draw.choice([0, 0, 1, 3])
        self.sellers = OneProcessStore(self.clock) if self.served else self.store
        self.book = OrderBook(self.sellers, lambda: nullcontext(self.bank))
        self.terms = draw.choice([*CREDIT_DAYS, "net_30"])
        scenario = SCENARIOS[self.terms, draw.choice([10_000, 100_000])]
        self.id = self.store.add_purchase(scenario, 0, "local").id
        self.lines = {
            KEYS[spec.name].did: Line(lambda spec=spec: self._supplier(spec), self.faults)
            for spec in scenario.suppliers
        }
        # What has really happened, whatever a restored store remembers of it.
        self.arrivals, self.allowed_units, self.wrongs = [], 0, []
        self.done, self._copies, self._agreed = Counter(), [], 0
        self.faults.on_step, self.bank.on_deposit = self._copy, self._check_deposit
        for store in {self.store, self.sellers}:
            crash_around_commits(store.database, self.faults)

    async def run(self):
        with self.store, self.sellers, self._played_edges():
            await self._surviving(self._buy())
            for _ in range(self.draw.randint(6, 20)):
                self.faults.budget = self.draw.choice([0, 0, 1, 1, 2])
                self._restore()
                await self._surviving(self.draw.choice(self._steps())())
                self._check_holdings()
                self.clock.now += self.draw.choice(
                    PAUSES if self._order() else PAUSES[:5] * 4 + PAUSES
                )
            self.faults.armed = False
            await self.faults.land_late_requests()
            await self._clear_the_queues()
            return await self._check_the_end()

    async def cancel_what_a_lost_copy_paid(self):
        """Too few random lives come to this."""
        self.faults.budget = 0
        with self.store, self.sellers, self._played_edges():
            await self._buy()
            copy = self.store.database._connection.serialize()
            await self._buyer_acts("pay")
            assert self.bank.moved()
            self.store.database._connection.deserialize(copy)
            await self._surviving(self._buyer_acts("cancel"))

    def _played_edges(self):
        def rail(store, purchase_id):
            return nullcontext(self.bank)

        @asynccontextmanager
        async def network(world, purchase, buyer):
            lines = self.lines
            listings = [one for n in lines.values() for one in parties.listings_of(n.supplier)]
            yield Network(lambda need: listings, lambda to: lines[to.did])

        edges = ExitStack()
        for module, name, played in (
            (purchases, "purchase_rail", rail),
            (purchases, "_network", network),
            (upkeep, "purchase_rail", rail),
            (upkeep, "named_rail", lambda store: lambda: nullcontext(self.bank)),
            (suppliers, "_ask", self._report if self.served else suppliers._ask),
        ):
            edges.enter_context(patch.object(module, name, played))
        return edges

    def _supplier(self, spec):
        stock = self.book.inventory(KEYS[spec.name].did, 72 * HOUR) if self.served else None
        negotiator = parties.on_demand(spec.negotiator)
        return StoredWorld(self.sellers).add_from_file(spec, "USD", 0, negotiator, stock=stock)

    async def _report(self, store, order, report):
        def request():
            return self.book.answer(report, KEYS["Corner Shop"].did)

        # A statement is the answer to one request, so no older one takes its place.
        return await self.faults.carry(object(), request, PeerError("timeout"))

    def _copy(self):
        connection = self.store.database._connection
        if self.restores and not connection.in_transaction and self.draw.random() < 0.1:
            self._copies.append(connection.serialize())

    def _restore(self):
        if self.restores and self._copies and self.draw.random() < 0.15:
            self.store.database._connection.deserialize(self.draw.choice(self._copies))
            self.restores -= 1
            self.faults.struck["restore"] += 1
            self._restart()

    def _restart(self):
        for line in self.lines.values():
            line.restart()

    async def _surviving(self, step):
        try:
            with suppress(HiggleError):
                await step
        except Crash:
            self._restart()

    def _steps(self):
        usual = [self._resume, self._resume, self._rule]
        if self.store.is_unfinished(self.id):
            return usual * 3 + [self._buyer_acts]
        return usual + [self._buyer_acts] * 5 + [self._seller_acts] * (2 * self.served)

    async def _buy(self):
        def watch(event):
            self._agreed += isinstance(event, Agreed)
            self.faults.armed = self._agreed >= len(self.lines)

        await purchases.run_purchase(self.store, self.store.purchase(self.id), None, watch)
        await self._rule()

    async def _resume(self):
        for reference in self.bank.moved():
            if self.draw.random() < 0.7 or not self.faults.armed:
                self.bank.settle(reference)
        for store in self.draw.sample(
            [*dict.fromkeys([self.store, self.sellers])], 1 + self.served
        ):
            await resume_all(store)

    async def _rule(self):
        for one in waiting.approvals(self.store):
            choice = self.draw.choice(["approve"] * 9 + ["reject"])
            approvals.rule(self.store.ledger, one.id, Ruling(choice, "person"), self.clock.now)
            await purchases.resume(self.store, self.id)

    async def _buyer_acts(self, action=None):
        order, more = self._order(), {}
        possible = life.actions(order, self.clock.now) if order else ()
        # Now and then, one that the order's state does not allow.
        choices = [one for one in BUYERS_ACTS if one in possible] * 8 + [*BUYERS_ACTS]
        action = action or self.draw.choice(choices)
        recorded = order.received[0] if order else 0
        if action == "receive" and order:
            if recorded >= self._arrived(self.clock.now):
                left = QUANTITY - self._arrived(self.clock.now)
                self.arrivals.append((self.clock.now, self.draw.choice([left, -(-left // 3)])))
            unrecorded = self._arrived(self.clock.now) - recorded
            more = {"quantities": {"": unrecorded}, "final": self.draw.random() < 0.2}
        elif action == "pay" and order and life.obstacle(order, "pay", self.clock.now) is None:
            self.allowed_units = max(self.allowed_units, recorded or QUANTITY)
        elif action == "refund" and self.draw.random() < 0.5:
            more = {"amount_minor": self.draw.randint(1, 15_000_00)}
        await self._act(self.store, self.id, action, **more)

    async def _seller_acts(self):
        for sale in self.sellers.orders.page(OrderFilter()):
            await self._act(self.sellers, sale.id, self.draw.choice(SELLERS_ACTS))

    async def _act(self, store, id, action, **more):
        await carry_out(upkeep.Upkeep(store), id, Instruction(action, "person", "Why", **more))
        self.done[action if store is self.store else f"supplier's {action}"] += 1
        if store is self.store and action in ("cancel", "write-off") and (order := self._order()):
            moved = sum([one.amount_minor for one in self.bank.moved().values()])
            assert moved <= order.paid_minor + order.underway_minor, "freed what was paid"

    def _order(self):
        return self.store.orders.get(self.id)

    def _arrived(self, by):
        return sum([units for at, units in self.arrivals if at <= by])

    def _check_deposit(self, transfer):
        """As a deposit is sent. It cannot raise here, since upkeep outlives any order's error."""
        order, days = self._order(), CREDIT_DAYS[self.terms]
        matured = QUANTITY if days is None else self._arrived(self.clock.now - days * DAY)
        allowed = max(matured, self.allowed_units) * order.deal.terms.unit_price_minor
        moved = sum([one.amount_minor for one in self.bank.moved().values()])
        if moved + transfer.amount_minor > allowed:
            self.wrongs.append("paid early or twice")
        if order.dispute or order.written_off or order.is_void:
            self.wrongs.append("paid after it was stopped")

    def _check_holdings(self):
        """Every cent that is held is for something in the queue, or an order in good time."""
        assert not self.wrongs, self.wrongs[0]
        armed, self.faults.armed = self.faults.armed, False
        held = sum([max(n.pending_minor + n.payable_minor, 0) for n in self._balances()])
        listed = {one.id: one.holds.budget_minor for one in waiting.waiting(self.store)}
        order = self._order()
        if order and not any(
            n.id == order.id and n.kind in ("order", "payment") for n in waiting.waiting(self.store)
        ):
            in_good_time = self.clock.now < (order.payable_at or order.expected_at)
            if in_good_time:
                listed["order"] = order.balance.pending_minor + order.balance.payable_minor
        assert held == sum(listed.values()), "money is held with no owner"
        self.faults.armed = armed

    def _balances(self):
        return self.store.ledger.balances().values()

    async def _clear_the_queues(self):
        """Take each wait's ways out in their order, as a patient operator would."""
        tried = Counter()
        for _ in range(40):
            self.clock.now += 20 * DAY
            await self._resume()
            for one in (await reconcile(self.store, self.bank)).differences:
                advice = "write-off" if "write-off" in one.detail else "resume"
                await self._surviving(
                    self._follow(self.store, ["higgle", "orders", advice], self.id)
                )
            queues = [(n, one) for n in {self.store, self.sellers} for one in waiting.waiting(n)]
            order = self._order()
            if not queues and not (order and order.is_unpaid):
                return
            for store, one in sorted(queues, key=lambda pair: pair[0] is self.store):
                key = (store, one.kind, one.id)
                command = one.commands[tried[key] % len(one.commands)].split()
                tried[key] += 1
                await self._surviving(self._follow(store, command, one.id))
        raise AssertionError(f"there is no way out of {queues}")

    async def _follow(self, store, command, id):
        if "resume" in command:
            await resume_all(store, [id] if store is self.store else None)
        elif command[1] == "approvals":
            await self._rule()
        elif store is self.store:
            await self._buyer_acts(command[2])
        else:
            await self._act(store, id, command[2])

    async def _check_the_end(self):
        store, bank, order = self.store, self.bank, self._order()
        moved = bank.moved().values()
        paid, refunded = sum([one.amount_minor for one in moved]), bank.refunded.total()
        assert not self.wrongs, self.wrongs[0]
        assert len({one.part for one in moved}) == len(moved), "a part was paid twice"
        assert len({one.payee for one in moved}) <= 1, "two suppliers were paid"
        assert (await reconcile(store, bank)).differences == []
        assert sum([max(one.posted_minor, 0) for one in self._balances()]) == paid - refunded
        assert not any(one.pending_minor or one.payable_minor for one in self._balances())
        posted = export.COLUMNS.index("posted_usdc")
        assert (
            sum([row[posted] for row in export.rows(store, OrderFilter())]) * 100 == paid - refunded
        )
        assert not store.unfinished()
        assert list(store.audit.problems()) == []
        self._check_stock(order)
        return life.status(order, self.clock.now) if order else "no order"

    def _check_stock(self, order):
        """All that has left a supplier's stock was delivered, or is paid for and still to be.

        A credit for a fault gives back nothing of the price of goods that are still to come.
        """
        owners = self.sellers.orders.page(OrderFilter())
        kept = [n.paid_minor - max(n.refunded_minor - n.credited_minor, 0) for n in owners]
        owed = [QUANTITY * (paid > n.received_minor) for paid, n in zip(kept, owners, strict=True)]
        least = sum([one.received[0] for one in owners])
        most = sum([max(units, one.received[0]) for units, one in zip(owed, owners, strict=True)])
        ((sold,),) = self.sellers.database.run("SELECT coalesce(sum(quantity), 0) FROM sold")
        assert least <= sold <= most, "stock is held with no owner"


async def run_seeds(seeds):
    """How often each fault struck, each action was taken, and each ending came about."""
    tally = Counter()
    for seed in seeds:
        one = Life(seed)
        try:
            ending = await one.run()
        except Exception as error:
            error.add_note(f"Seed {seed}")
            raise
        tally += one.faults.struck + Counter({f"did: {name}": n for name, n in one.done.items()})
        tally[f"ended: {ending}"] += 1
    return tally


def _run_batch(seeds):
    return asyncio.run(run_seeds(seeds))


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]))
    with ProcessPoolExecutor() as pool:
        batches = pool.map(_run_batch, [seeds[at : at + 50] for at in seeds[::50]])
        for name, times in sorted(sum(batches, Counter()).items()):
            print(f"{times:7,}  {name}")
