"""The supplier's side of one negotiation."""

from collections.abc import Callable, Coroutine
from types import CoroutineType
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from negotiation.failures import FAULTS, build, failure_from
from negotiation.journal import Ended
from negotiation.registry import Factory
from negotiation.seat import LEAVE, Choice, Runtime, Seat, Stance
from negotiation.turn import ask
from negotiation.view import Negotiator, Wait
from protocol.acts import Act
from protocol.channel import PENDING
from protocol.errors import PeerError
from protocol.record import Record
from protocol.relay import is_relayed
from protocol.rulebook import (
    ACCEPT,
    COMMITTED,
    CONFIRMING,
    COUNTER,
    ENDED,
    FIRM,
    LAST_TURN,
    SUPPLIER,
    SUPPLIER_TURN,
)
from protocol.terms import Opening, Terms
from supplier_agents.basket import Basket
from supplier_agents.catalogue import Catalogue, refreshed
from supplier_agents.feasible import Region
from supplier_agents.inventory import Inventory, StockHold
from supplier_agents.permission import Permit, PermitRequest, Recall

# How long stock is kept for an acceptance that the catalogue has yet to confirm.
_OUTAGE_SECONDS = 72 * 3600

Reply = Act | Coroutine[Any, Any, Act] | None


class Shop(Struct):
    """What all of one supplier's sales share. A change to it holds for those that open later.

    A seed may be guessed, so a supplier that strangers can call also has a lasting `secret`.
    In a `shortage`, its negotiator holds out for that share of the way up to the list price.
    `stands` says whether the quote behind a session's offers is still valid. It is asked again once
    the buyer has accepted or left, so that the desk can record that.
    """

    make_negotiator: Factory
    inventory: Inventory
    runtime: Runtime
    seed: int = 0
    secret: str = ""
    situation: str = ""
    permit: Permit | None = None
    recall: Recall | None = None
    catalogue: Catalogue | None = None
    shortage: float = 0.0
    stands: Callable[[str], bool] | None = None


class Sale:
    def __init__(self, opening: Opening, basket: Basket, shop: Shop) -> None:
        self._basket = basket
        self._shop = shop
        self._runtime = runtime = shop.runtime
        self._negotiator: Negotiator | None = None
        self._stock = StockHold(shop.inventory, opening.session_id, opening.list_terms.lines)
        self._region = region = self._region_of(basket, opening)
        stance = region.stance(shop.seed, shop.situation, shop.secret)
        if shop.shortage:
            stance = _holding_out(stance, shop.shortage)
        bounds = region if region.is_weighed else None
        self.seat = Seat(opening, SUPPLIER, stance, runtime, opening.session_id, bounds)

    def answer(self, act: Act) -> Reply:
        """Take the buyer's act and reply. A repeated act gets the first reply.

        While a person or the catalogue has yet to answer, it raises the `PeerError` that says so.
        The buyer then sends the same act again, and its repeat carries on from here.
        """
        seat = self.seat
        session = seat.session
        acts = session.acts
        if session.state is ENDED:
            self._runtime.notary.verify(session, act)
            # A crash may have come between the withdrawal and this.
            self._stock.release()
            return acts[-1] if acts[-1].sender is SUPPLIER else None
        is_new = act.sequence > len(acts) or not self._is_repeat(act)
        if not is_new and act.sequence < len(acts):
            return acts[act.sequence]
        # Looked up first, so that an acceptance is never left half answered.
        is_short = act.accepts is not None and is_new and self._is_short(act)
        if is_new:
            seat.hear(act)
        if session.state is not SUPPLIER_TURN and session.state is not LAST_TURN:
            return self._close(is_short)
        if not is_new and (awaited := self._awaited()) is not None:
            return self._offer(awaited)
        decided = ask(self._negotiator or self._hire(), seat, seat.view())
        return self._later(decided) if type(decided) is CoroutineType else self._follow(decided)

    def record(self) -> Record:
        if self.seat.session.state is not COMMITTED or not self._sell():
            raise PeerError("no_record")
        return self._runtime.notary.record(self.seat.session)

    async def _later(self, deciding: Coroutine[Any, Any, object]) -> Act:
        return self._follow(await deciding)

    def _follow(self, decided: object) -> Act:
        if type(decided) is Wait:
            raise PeerError(PENDING)
        try:
            choice = self.seat.resolve(decided)
        except FAULTS as error:
            self.seat.note_failure(failure_from(error))
            return self.seat.say(LEAVE)
        return self._offer(choice)

    def _region_of(self, basket: Basket, opening: Opening) -> Region:
        can_ask = self._shop.permit is not None
        return Region(basket, opening.list_terms, opening.negotiable, can_ask)

    def _is_repeat(self, act: Act) -> bool:
        session = self.seat.session
        self._runtime.notary.verify(session, act)
        return act.sequence > 0 and session.acts[act.sequence - 1].reference == act.reference

    def _awaited(self) -> Choice | None:
        """The offer that a person was asked about. A negotiator asked again might pick another."""
        seat, recall = self.seat, self._shop.recall
        terms = recall(seat.session_id) if recall else None
        if terms is None or any(offer.terms == terms for offer in seat.my_offers):
            return None
        return Choice(ACCEPT if terms == seat.their_offers[-1].terms else COUNTER, terms)

    def _hire(self) -> Negotiator:
        self._negotiator = build(self._shop.make_negotiator)
        return self._negotiator

    def _close(self, is_short: bool) -> Act | None:
        """Answer an accept or a withdrawal. No negotiator is asked, since it could renege."""
        session = self.seat.session
        if session.state is CONFIRMING:
            asked = session.acts[-1]
            if asked.move is ACCEPT and is_relayed(asked):
                # The counter that it takes was firm already: permitted, and its stock reserved.
                return self.seat.say(Choice(ACCEPT, asked.terms))
            if not self._stands():
                return self._leave("offer_expired")
            return self._offer(Choice(ACCEPT, asked.terms))
        if session.state is not COMMITTED:
            self._stock.release()
        elif is_short:
            return self._leave("out_of_stock")
        elif not self._sell():
            return self._leave("offer_expired")
        self._stands()
        return None

    def _stands(self) -> bool:
        stands = self._shop.stands
        return stands is None or stands(self.seat.session_id)

    def _offer(self, choice: Choice) -> Act:
        seat, terms = self.seat, choice.terms
        if terms is None:
            return self._leave("walked_away", choice)
        session, basket, shop = seat.session, self._basket, self._shop
        # A buyer in plain A2CN can bind any offer that it is sent.
        firm = session.is_firm(choice.move) or is_relayed(session.acts[0])
        if firm and shop.catalogue is not None:
            live = self._live(shop.catalogue)
            if live is None:
                return self._leave("delisted")
            if (cause := self._what_changed(live, terms)) is not None:
                return self._leave(cause)
            basket = live
        if (veto := self._region.veto(terms)) is not None:
            seat.note_guard("floor", veto)
            return self._leave("floor")
        if shop.permit is not None:
            request = self._request(choice, terms, firm)
            if isinstance(refusal := shop.permit(request), Wait):
                raise PeerError(PENDING)
            if refusal is not None:
                return self._after_refusal(request, refusal)
        if firm and not self._stock.make(basket, self._runtime.clock()):
            return self._leave("out_of_stock")
        return seat.say(choice)

    def _request(self, choice: Choice, terms: Terms, firm: bool) -> PermitRequest:
        session, found = self.seat.session, self._region.assess(terms)
        sequence, discount = len(session.acts) + 1, found.discount
        return PermitRequest(
            session.opening, terms, choice.move, firm, sequence, discount, found.needs_approval
        )

    def _after_refusal(self, request: PermitRequest, cause: str) -> Act:
        """A person's no to a deeper discount leaves what the agent may give alone."""
        seat, region = self.seat, self._region
        seat.note_guard(cause, "The offer was not permitted.")
        if not request.needs_approval or seat.session.state is CONFIRMING:
            return self._leave(cause)
        unaided = region.in_place_of(request.terms, seat.their_offers[-1].terms)
        return self._offer(Choice(COUNTER, unaided))

    def _live(self, catalogue: Catalogue) -> Basket | None:
        """The basket as it stands, or None if one of its items is no longer sold."""
        products = [refreshed(one, catalogue) for one in self._basket.products]
        lines = self.seat.session.opening.list_terms.lines
        return None if None in products else Basket.of(list(filter(None, products)), lines)

    def _what_changed(self, live: Basket, terms: Terms) -> str | None:
        """The change that stops a firm offer. A new list price is noted, and stops nothing."""
        seat, opening = self.seat, self.seat.session.opening
        prices = zip(self._basket.products, live.products, terms.lines, strict=True)
        if any(old.price_for(n.quantity) != new.price_for(n.quantity) for old, new, n in prices):
            seat.note_guard("catalogue", "The list price has changed. This session keeps its own.")
        before, now = (self._region_of(one, opening) for one in (self._basket, live))
        # Terms that were offered before were sound then, though a restart has forgotten that cost.
        was_sound = before.covers_floor(terms) or seat.session.state is CONFIRMING
        if was_sound and not now.covers_floor(terms):
            return "cost_rose"
        if live.delivery_days > max(terms.delivery_days, self._basket.delivery_days):
            return "delivery_slipped"
        return None

    def _is_short(self, acceptance: Act) -> bool:
        """A firm offer binds whatever has become of prices, but goods that are gone are gone."""
        catalogue = self._shop.catalogue
        if catalogue is None or self.seat.session.state is COMMITTED:
            return False
        try:
            live = self._live(catalogue)
        except PeerError:
            self._keep_stock_for(acceptance)
            raise
        return live is not None and not self._stock.is_covered(live, self._runtime.clock())

    def _keep_stock_for(self, acceptance: Act) -> None:
        """The buyer accepted in time, so the supplier's own outage must not let the offer lapse.

        A mandate's budget and uses are held for an hour only, so a sale under one gets no longer.
        """
        session, now = self.seat.session, self._runtime.clock()
        self._runtime.notary.verify(session, acceptance)
        if session.state is FIRM and self._shop.permit is None:
            offer = session.acts[-1]
            if acceptance.accepts == offer.reference and now <= offer.expires_at:
                self._stock.extend(self._basket, now, now + _OUTAGE_SECONDS)

    def _sell(self) -> bool:
        return self._stock.sell(self._runtime.clock())

    def _leave(self, cause: str, choice: Choice = LEAVE) -> Act:
        self.seat.note(Ended(self.seat.session_id, cause))
        act = self.seat.say(choice)
        self._stock.release()
        return act


def held_out_minor(least_minor: int, list_price_minor: int, shortage: float) -> int:
    return least_minor + round(shortage * max(list_price_minor - least_minor, 0))


def _holding_out(stance: Stance, shortage: float) -> Stance:
    """The reserve is raised from the reserve, so the asks still say nothing of the cost."""
    limit, reserve = (
        held_out_minor(least, stance.opening_minor, shortage)
        for least in (stance.limit_minor, stance.reserve_minor)
    )
    return replace(stance, limit_minor=limit, reserve_minor=reserve)
