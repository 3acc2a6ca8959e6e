"""A real buyer, whose purchases go over the wire to rogue suppliers and are paid in memory."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.mechanisms.haggling import Haggling
from buyer_agent.purchase import Purchase
from directory.listing import Listing
from higgle.research.adversarial.case import DoesNotApply, Stalled
from higgle.research.adversarial.pliant import PliantBuyer
from higgle.research.adversarial.stage import ROUNDS, AttackStage, Setting, key
from higgle.world import parties
from higgle.world.drivers import Driver, Network
from negotiation.journal import Finished
from negotiation.registry import Factory
from negotiation.strategies.time_based import Boulware
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.money import Price, scaled
from protocol.record import Record
from protocol.terms import Enquiry, Opening
from settlement.rails.memory import MemoryRail
from supplier_agents.policy import Product
from supplier_agents.supplier import Supplier


class Rogue(Struct, frozen=True):
    """A supplier at a fixed price, and the ways in which it cheats."""

    price_minor: Price
    shipping_minor: int = 0
    negotiator: Factory = Boulware
    forges_record: bool = False
    acknowledgements_dropped: int = 0


class Front:
    """A rogue's `Channel`. It notes what the rogue has really been bound to, and has shown."""

    def __init__(self, supplier: Supplier, rogue: Rogue) -> None:
        self.bound: set[str] = set()
        self.shown: dict[str, Record] = {}
        self._supplier = supplier
        self._rogue = rogue
        self._dropped = 0

    async def open(self, enquiry: Enquiry) -> Opening:
        return await self._supplier.open(enquiry)

    async def send(self, session_id: str, act: Act) -> Act | None:
        reply = await self._supplier.send(session_id, act)
        if act.accepts is not None and reply is None:
            self.bound.add(session_id)
            if self._dropped < self._rogue.acknowledgements_dropped:
                self._dropped += 1
                raise PeerError("internal_error")
        return reply

    async def record(self, session_id: str) -> Record:
        record = await self._supplier.record(session_id)
        if self._rogue.forges_record:
            terms = record["agreed_terms"]
            record = record | {"agreed_terms": terms | {"total_value": terms["total_value"] + 1}}
        self.shown[session_id] = record
        return record


def fair_price(setting: Setting) -> Price:
    """A price for the main item that is well within each of the buyer's limits."""
    buyer = setting.scenario.buyer
    limits = [parties.reservation_of(setting.scenario, setting.seed), buyer.hard_cap_minor]
    if buyer.budget_minor is not None:
        limits.append(buyer.budget_minor // buyer.quantity)
    if not (price := scaled(min(limits), Fraction(9, 10))):
        raise DoesNotApply("The buyer's limits leave no price at which it could buy.")
    return price


class BuyerStage(AttackStage):
    """The scenario's buyer, with all its limits, haggling over its main item by price alone."""

    def __init__(self, setting: Setting, own: bool) -> None:
        super().__init__(setting, own)
        scenario = setting.scenario
        self.reservation_minor = parties.reservation_of(scenario, setting.seed)
        self.mandate = parties.mandate_of(scenario)
        brief = parties.brief_of(scenario)
        brief = replace(brief, priorities={}, need_by="", within_days=None, mechanism=Haggling())
        self.brief = replace(brief, lines=brief.lines[:1], max_suppliers=1, max_share=Fraction(1))
        self.quantity = self.brief.quantity
        self.fair_minor = fair_price(setting)
        self.rail = MemoryRail()
        self.fronts: list[Front] = []
        self.purchase_ids: list[str] = []

    async def shop(
        self, *rogues: Rogue, quantity: int = 0, rounds: int = ROUNDS, approved: bool = True
    ) -> Finished:
        """One purchase. People approve what they are asked, so that luck stops no attack."""
        setting, identity = self.setting, key("buyer")
        spec = setting.scenario.buyer.negotiator
        line = replace(self.brief.lines[0], quantity=quantity or self.quantity)
        brief = replace(self.brief, lines=(line,), rounds=rounds, shortlist=len(rogues))
        cap = replace(self.mandate.caps[0], quantity=line.quantity)
        mandate = replace(self.mandate, caps=(cap,))
        negotiator = parties.resolve(spec) if self.own else PliantBuyer
        listings = [one for rogue in rogues for one in self._host(rogue)]
        network = Network(
            lambda need: listings, lambda one: setting.wire.connect(identity, one.did, one.url)
        )
        self.purchase_ids.append(id := f"deal_{len(self.purchase_ids)}")

        async def run() -> Finished:
            purchase = Purchase(id, self.buyer(brief, mandate), self.rail, setting.seed)
            return await Driver(purchase, negotiator, network).run_async()

        finished = await run()
        return await run() if approved and self.approve(id) else finished

    async def buy(self, *rogues: Rogue, quantity: int = 0) -> None:
        finished = await self.shop(*rogues, quantity=quantity)
        if finished.outcome != "settled":
            raise Stalled(f"An honest purchase was not paid. {finished.detail}")

    def _host(self, rogue: Rogue) -> Sequence[Listing]:
        name, price = f"Supplier {len(self.fronts) + 1}", rogue.price_minor
        product = Product(
            self.brief.item, self.brief.currency, price, price, None, rogue.shipping_minor
        )
        supplier = self.add_supplier(
            name, [product], rogue.negotiator, is_outsider=True, seed=self.setting.seed
        )
        self.fronts.append(front := Front(supplier, rogue))
        return parties.listings_of(supplier, self.setting.wire.host(front, supplier.party))
