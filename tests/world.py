"""A small market in memory, whose negotiators, clock and channels a test can take over."""

import asyncio
from itertools import count

from hypothesis import strategies as st

from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.purchase import Purchase
from higgle import Decision
from higgle.store.log import PurchaseLog
from higgle.world import world
from higgle.world.drivers import Driver, Network
from negotiation.journal import MemoryJournal
from negotiation.strategies.time_based import TimeBased
from negotiation.text import guards
from protocol.notary import SigningNotary, TrustingNotary
from protocol.rulebook import BUYER
from protocol.signing import Identity
from protocol.terms import Line, Terms
from settlement.rails.memory import MemoryRail
from supplier_agents.policy import Product

ITEM = "Canvas tote bags"
LIST_PRICE = 104_00
NO_LIMIT = 10**12


def priced(price, quantity, *options, item=ITEM, further=(), **named):
    """Terms whose first line is this."""
    return Terms((Line(item, quantity, price), *further), *options, **named)


def playing(decide):
    """A negotiator's factory, from a function of the view."""
    return type("Scripted", (), {"decide": staticmethod(decide)})


def following(script):
    """Plays the script's decisions round by round, and its last one from then on."""

    def decide(view):
        decision = script[min(view.round - 1 + view.closing, len(script) - 1)]
        if decision == Decision.accept() and not view.their_offers:
            return Decision.hold()
        return decision

    return playing(decide)


accepts_anything = following([Decision.accept()])

any_decision = st.one_of(
    st.integers(50_00, 120_00).map(Decision.counter),
    st.sampled_from([Decision.hold(), Decision.hold(), Decision.accept()]),
)
any_negotiator = st.lists(any_decision, min_size=1, max_size=8).map(following)
any_costs = st.lists(st.integers(60_00, 100_00), min_size=1, max_size=4)


class Tap:
    """A channel that notes what the buyer sends. Subclass it to tamper with a supplier."""

    def __init__(self, supplier):
        self.supplier = supplier
        self.received = []

    async def open(self, enquiry):
        return await self.supplier.open(enquiry)

    async def send(self, session_id, act):
        self.received.append(act)
        return await self.supplier.send(session_id, act)

    async def record(self, session_id):
        return await self.supplier.record(session_id)


class Journal(MemoryJournal):
    """Every event goes through `append`, where a test can make it fail."""

    def writer(self, stream):
        return lambda event: self.append(stream, event)


class Errand:
    """A purchase that can be run again and again, as after a restart."""

    def __init__(self, id, buyer, rail, negotiator, network):
        self.id, self.buyer, self.rail = id, buyer, rail
        self.negotiator, self.network = negotiator, network

    def driver(self, cancel=None):
        purchase = Purchase(self.id, self.buyer, self.rail, 0, cancel=cancel)
        return Driver(purchase, self.negotiator, self.network)

    async def run(self, cancel=None):
        return await self.driver(cancel).run_async()


class World(world.World):
    def __init__(self, costs=(), *, signed=False, without=()):
        super().__init__(clock=lambda: self.now, guards=guards.without(without))
        self.now = 1_800_000_000
        self.journal = Journal()
        self.rail = MemoryRail()
        self.taps = {}
        self._signed = signed
        self._ids = count(1)
        for cost in costs:
            self.add_supplier(cost)

    def notary(self, side, name):
        name = "buyer" if side == BUYER else name
        return SigningNotary(Identity.derive(b"", name)) if self._signed else TrustingNotary(name)

    def add_supplier(
        self,
        cost,
        negotiator=TimeBased,
        tap=Tap,
        list_price=LIST_PRICE,
        *,
        permit=None,
        catalogue=None,
        secret="",
        also=(),
        **product,
    ):
        name = f"Mill {'ABCDEFGH'[len(self.taps)]}"
        products = [Product(ITEM, "USD", list_price, cost, **product), *also]
        shop = {"permit": permit, "catalogue": catalogue, "secret": secret}
        supplier = super().add_supplier(name, products, negotiator, **shop)
        self.taps[supplier.party.did] = tap(supplier)
        return self.taps[supplier.party.did]

    def purchase(
        self,
        negotiator=TimeBased,
        *,
        quantity=100,
        rounds=6,
        shortlist=4,
        reservation=88_00,
        target=70_00,
        cap=NO_LIMIT,
        budget=None,
        threshold=NO_LIMIT,
        window_hours=24,
        lines=(),
        caps=(),
        **wants,
    ):
        brief = Brief(
            buyer="Corner Shop",
            lines=(Line(ITEM, quantity, reservation), *lines),
            currency="USD",
            rounds=rounds,
            shortlist=shortlist,
            target_price_minor=target,
            budget_minor=budget,
            **wants,
        )
        limits = zip(brief.lines, (cap, *(caps or [NO_LIMIT] * len(lines))), strict=True)
        capped = tuple(Line(line.item, line.quantity, most) for line, most in limits)
        mandate = Mandate(capped, threshold, window_hours * 3600, budget)
        network = Network(self.network().find, lambda listing: self.taps[listing.did])
        id = f"deal_{next(self._ids)}"
        self.last = Errand(id, self.buyer(brief, mandate), self.rail, negotiator, network)
        return self.last

    def buy(self, *arguments, **limits):
        return self.carry_on(self.purchase(*arguments, **limits))

    def carry_on(self, purchase=None):
        purchase = purchase or self.last
        asyncio.run(purchase.run())
        return self.log(purchase)

    def log(self, purchase):
        return PurchaseLog(
            self.journal.read(purchase.id), lambda one: self.journal.read(one.session_id)
        )

    def paid(self):
        """The amount of each payment that the rail made."""
        return [transfer.amount_minor for transfer in self.rail.paid.values()]


def causes(log):
    return {ending.supplier: ending.cause for ending in log.endings.values()}


def winner(log):
    return log.endings[log.winner]
