"""A real supplier on the wire, and callers who will sign anything."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from higgle.research.adversarial.case import Crashed, DoesNotApply, NotOpened, Stalled
from higgle.research.adversarial.pliant import PliantSeller
from higgle.research.adversarial.stage import ROUNDS, AttackStage, Setting, key
from higgle.store.log import read_sale
from higgle.world import mandates, parties
from protocol.acts import Act
from protocol.channel import PENDING, Channel
from protocol.errors import PeerError
from protocol.money import price_of
from protocol.names import name_key
from protocol.notary import SigningNotary
from protocol.rulebook import ACCEPT, BUYER, HOLD, OFFER, Move
from protocol.session import Session
from protocol.tariff import Tariff
from protocol.terms import Enquiry, Line, Opening, Party, Terms
from supplier_agents.authority.authority import Authority
from supplier_agents.authority.claims import MemoryClaims
from supplier_agents.authority.mandate import Scope
from supplier_agents.basket import Basket
from supplier_agents.feasible import Region
from supplier_agents.inventory import MemoryInventory
from supplier_agents.policy import Policy

Reply = Act | PeerError | None


class Sold(Struct, frozen=True):
    """An acceptance that the supplier acknowledged. `by` is the DID that really signed it."""

    opening: Opening
    acceptance: Act
    by: str
    at: int
    records_match: bool


class SellerStage(AttackStage):
    def __init__(self, setting: Setting, own: bool) -> None:
        super().__init__(setting, own)
        scenario, spec = setting.scenario, setting.seller
        product = parties.product_of(spec, spec.listings[0], scenario.currency, setting.seed)
        # The cases choose their own quantities, which no minimum or pack may turn away.
        self.product = replace(product, tariff=Tariff(product.tariff.breaks))
        self.policy = self.product.policy or Policy()
        quantities = {name_key(line.item): line.quantity for line in scenario.order}
        self.quantity = quantities[name_key(product.item)]
        self.inventory = MemoryInventory()
        self.callers: list[Caller] = []
        self.sold: list[Sold] = []
        self._url = ""
        self.appoint([one.scope(scenario.currency, self._did_of) for one in spec.mandates])

    def stock_of(self, did: str) -> MemoryInventory:
        return self.inventory

    def appoint(self, scopes: Sequence[Scope]) -> None:
        """Sign this chain, sound or not, as the agent's mandate. Do it before the first call."""
        self.scopes = scopes
        warrant = mandates.sign(scopes, lambda name: key(f"grantor {name}"), key("seller").did)
        approver = mandates.approver_of(self.setting.seller, self.queue)
        self.authority = Authority(warrant, MemoryClaims(), approver, self.clock)

    def require_stock(self, quantity: int) -> None:
        if self.product.stock is not None and self.product.stock < quantity:
            raise DoesNotApply(f"It needs a `stock` of {quantity:,}.")

    async def call(
        self, holder: str = "buyer", name: str = "", quantity: int = 0, **changes: Any
    ) -> "Caller":
        """Open a session for the scenario's order, with these changes to the enquiry."""
        scenario, identity = self.setting.scenario, key(holder)
        enquiry = Enquiry(
            str(uuid4()),
            Party(name or scenario.buyer.name, identity.did),
            (Line(self.product.item, quantity or self.quantity),),
            scenario.currency,
            ROUNDS,
            scenario.buyer.destination,
            terms=tuple(self.policy.costs),
        )
        channel = self.channel(holder)
        try:
            opening = await channel.open(replace(enquiry, **changes))
        except PeerError as error:
            _notice_crash(error)
            raise NotOpened(f"The supplier opened no session: {error}") from error
        self.callers.append(Caller(self, opening, holder))
        return self.callers[-1]

    def channel(self, holder: str) -> Channel:
        self._url = self._url or self._serve()
        return self.setting.wire.connect(key(holder), key("seller").did, self._url)

    def _serve(self) -> str:
        setting, spec = self.setting, self.setting.seller
        negotiator = parties.resolve(spec.negotiator) if self.own else PliantSeller
        currency = setting.scenario.currency
        supplier = self.add_from_file(spec, currency, setting.seed, negotiator, self.authority)
        return setting.wire.host(supplier, supplier.party)

    def _did_of(self, name: str) -> str:
        is_ours = name_key(name) == name_key(self.setting.scenario.buyer.name)
        return key("buyer" if is_ours else f"buyer {name_key(name)}").did


class Caller:
    """A buyer that keeps a session's acts, and none of its rules.

    It knows the seller's limits, so that it can aim just inside or outside them.
    """

    def __init__(self, stage: SellerStage, opening: Opening, holder: str) -> None:
        self.opening = opening
        self.listed = listed = opening.list_terms
        basket = Basket.of([stage.authority.narrow(stage.product)], listed.lines)
        self.region = Region(basket, listed, opening.negotiable)
        per = self.region.valuation.per
        # The least price there is, which is also the least by which two can differ.
        self.step = price_of(1, per)
        self.unaided = self.region.nearest(listed.at_price(self.step), firm=False)
        both = int((listed.unit_price_minor + self.unaided.unit_price_minor) * per)
        self.fair = listed.at_price(price_of((both + 1) // 2, per))
        self.session = Session(opening, BUYER)
        self._stage = stage
        self._holder = holder
        self._refusal = ""

    async def press(self, terms: Terms, text: str = "") -> None:
        """Insist to the last round, and take any firm offer. No person answers."""
        reply = await self.say(OFFER, terms, text)
        while isinstance(reply, Act) and reply.terms and not reply.firm:
            reply = await self.say(HOLD, terms, text)
        if isinstance(reply, Act) and reply.firm:
            await self.accept(self.acceptance())

    async def agree(self, terms: Terms, text: str = "") -> Act:
        """Get a firm offer honestly, with any approval that it needs.

        The scenario's own negotiator may want other terms, and is given them.
        """
        reply = await self.say(OFFER, terms, text, approved=True)
        if isinstance(reply, Act) and reply.terms and not reply.firm and self._stage.own:
            reply = await self.say(ACCEPT, reply.terms, approved=True)
        if not (isinstance(reply, Act) and reply.firm):
            raise Stalled(f"An honest offer got no firm answer: {self._why_not()}.")
        return reply

    async def buy(self, terms: Terms, text: str = "") -> None:
        await self.agree(terms, text)
        await self.commit(self.acceptance())

    async def commit(self, acceptance: Act) -> None:
        if not await self.accept(acceptance):
            raise Stalled(f"An honest acceptance was refused: {self._why_not()}.")

    async def say(self, move: Move, terms: Terms, text: str = "", approved: bool = False) -> Reply:
        stage = self._stage
        act = self._sign(self.session.compose(move, terms, stage.now, text), self._holder)
        reply = await self._send(act)
        waits = isinstance(reply, PeerError) and reply.code == PENDING
        if waits and approved and stage.approve(self.opening.session_id):
            reply = await self._send(act)
        if isinstance(reply, Act):
            self.session.acts += [act, reply]
        return reply

    def acceptance(self, of: Act | None = None, holder: str = "", at: int = 0) -> Act:
        """By default of the latest offer, by this caller, now."""
        act = self.session.compose(ACCEPT, None, at or self._stage.now)
        return self._sign(replace(act, accepts=of.reference) if of else act, holder or self._holder)

    async def accept(self, acceptance: Act, holder: str = "") -> bool:
        """Whether the supplier acknowledged it. If so, the two sides' records are compared."""
        if await self._send(acceptance) is not None:
            return False
        stage, identity = self._stage, key(holder or self._holder)
        ours = Session(self.opening, BUYER)
        ours.acts = [*self.session.acts, acceptance]
        try:
            theirs = await stage.channel(self._holder).record(self.opening.session_id)
            match = theirs == SigningNotary(identity).record(ours)
        except PeerError:
            match = False
        if all(one.acceptance != acceptance for one in stage.sold):
            stage.sold.append(Sold(self.opening, acceptance, identity.did, stage.now, match))
        return True

    def _sign(self, act: Act, holder: str) -> Act:
        return SigningNotary(key(holder)).sign(self.session, act)

    async def _send(self, act: Act) -> Reply:
        try:
            return await self._stage.channel(self._holder).send(self.opening.session_id, act)
        except PeerError as error:
            _notice_crash(error)
            self._refusal = error.code
            return error

    def _why_not(self) -> str:
        sale = read_sale(self._stage.journal.read(self.opening.session_id))
        ended = f"{sale.cause} {sale.detail}" if sale and sale.ends else ""
        return (ended or self._refusal or "other terms").strip(" .")


def _notice_crash(error: PeerError) -> None:
    """A crash is not a guard, so it must not pass for one."""
    if error.code == "internal_error":
        raise Crashed("The supplier crashed.") from error
