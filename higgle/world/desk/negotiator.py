"""A market supplier that answers through its desk: it offers no price that was not approved."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from higgle.store.quotes import StoredQuotes
from higgle.store.store import Store
from higgle.world.desk.desk_runner import DeskRunner
from negotiation.registry import Factory
from negotiation.turn import Deferred, Turn
from negotiation.view import Decision, NegotiatorFailure, View, Wait
from protocol.errors import InputError
from protocol.money import MAX_QUANTITY, Price
from protocol.rulebook import SUPPLIER
from protocol.terms import Terms
from scenarios.quotes.desk import read_policy
from scenarios.schema import NegotiatorSpec
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.desk import DeskPolicy
from supplier_agents.quote_desk.matching import QuoteLine
from supplier_agents.quote_desk.quote import MarketSession, Quote, Rfq, Status
from supplier_agents.quote_desk.rulings import counter


class DeskOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Each of the `counters` needs an approval, so after them the supplier holds its price."""

    file: str | None = None
    counters: Annotated[int, Meta(ge=0, le=1000)] = 1


def desk_factory(spec: NegotiatorSpec, store: Store | None) -> Factory:
    try:
        settings = _read_settings(spec.options)
        policy = read_policy(Path(settings.file) if settings.file else None)
    except InputError as error:
        raise InputError(f"{spec.where}: {error}") from error
    return lambda: ThroughDesk(store, policy, settings.counters)


def quote_stands(store: Store, supplier: str, session_id: str) -> bool:
    """A desk's `Shop.stands`. Reading the quote also stores its ending, if it has come to one."""
    quote = StoredQuotes(store).find(_id_of(supplier, session_id))
    return quote is None or quote.status is not Status.LAPSED


def _id_of(supplier: str, session_id: str) -> str:
    return "quote_" + sha256(f"{supplier} {session_id}".encode()).hexdigest()[:12]


def _read_settings(options: Mapping[str, Any]) -> DeskOptions:
    try:
        return msgspec.convert(dict(options), DeskOptions, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The desk's options are file and counters: {error}.") from error


class ThroughDesk:
    def __init__(self, store: Store | None, policy: DeskPolicy, counters: int) -> None:
        self._store = store
        self._policy = policy
        self._counters = counters

    def decide(self, view: View) -> Deferred:
        return Deferred(partial(self._decide, view))

    async def _decide(self, view: View, turn: Turn) -> Decision | Wait:
        if self._store is None or view.side is not SUPPLIER:
            raise NegotiatorFailure(
                "no_desk",
                "A desk needs people and a state folder, and answers only for a supplier.",
            )
        listed, session_id = turn.opening.list_terms, turn.opening.session_id
        runner = DeskRunner(self._store, turn.model_client)
        desk = self._desk(view, turn.party, listed)
        rfq = Rfq(
            customer=view.counterparty,
            lines=tuple(QuoteLine(one.item, one.quantity) for one in listed.lines),
            discount=_asked(view, listed),
            negotiation=_negotiation(view, session_id, listed),
        )
        # One quote a session, so that a repeated turn finds the quote that it began.
        quote = await runner.submit(desk, rfq, view.counterparty, _id_of(turn.party, session_id))
        if rfq.discount is not None and self._takes_counter(view, quote):
            bid = partial(counter, discount=rfq.discount, by=rfq.customer, session=rfq.negotiation)
            quote = await runner.carry_on(quote.id, bid)
        if quote.owner is not None:
            waits = f"{desk.name}'s {quote.id} waits for its {quote.owner}."
            return Wait("awaiting_desk", f"{waits} See `higgle quotes show {quote.id}`.")
        if quote.status is not Status.SENT:
            return Decision.walk_away(why=f"{quote.id} is {quote.status}.")
        return Decision.counter(_approved_minor(quote), terms={}, why=f"Approved as {quote.id}.")

    def _desk(self, view: View, name: str, listed: Terms) -> DeskPolicy:
        """The critic takes the true cost when that is the more cautious."""
        caps = self._policy.guardrails
        cost = max(caps.critic_cost, Decimal(view.limit_minor) / view.list_price_minor)
        return replace(
            self._policy,
            name=name,
            currency=view.currency,
            details=(),
            book=tuple(
                Item(name=one.item, price_minor=one.unit_price_minor) for one in listed.lines
            ),
            payment_terms=(listed.payment_terms.replace("_", " "),),
            guardrails=replace(caps, critic_cost=cost, max_quantity=MAX_QUANTITY),
        )

    def _takes_counter(self, view: View, quote: Quote) -> bool:
        """A bid is a counter once it answers the last approved price, and has moved towards it."""
        if quote.status is not Status.SENT or not view.my_offers:
            return False
        # A quote sent at the ceiling leaves nothing to ask for.
        if quote.sent[-1].price.discount >= quote.desk.guardrails.max_discount:
            return False
        # The first bid made the quote. Counting the moves makes a repeated turn harmless.
        bids = [offer.terms.unit_price_minor for offer in view.their_offers]
        moves = sum(later > earlier for earlier, later in pairwise(bids))
        return quote.counters < min(moves, self._counters) and bids[-1] < _approved_minor(quote)


def _approved_minor(quote: Quote) -> Price:
    """The lowest, since raising a standing price would be a breach."""
    return min(sent.price.lines[0].unit_price_minor for sent in quote.sent)


def _asked(view: View, listed: Terms) -> Decimal | None:
    if not view.their_offers:
        return None
    bid = view.their_offers[-1].terms.unit_price_minor
    return max(1 - Decimal(bid) / listed.unit_price_minor, Decimal(0))


def _negotiation(view: View, session_id: str, listed: Terms) -> MarketSession:
    bid = view.their_offers[-1].terms
    floor: Price = view.limit_minor
    if view.valuation is not None:
        floor = view.valuation.terms_for(view.limit_minor, listed.options).unit_price_minor
    is_on_list_terms = bid == listed.at_price(bid.unit_price_minor)
    return MarketSession(
        session_id=session_id,
        list_terms=listed,
        bid_minor=bid.unit_price_minor if is_on_list_terms else 0,
        floor_minor=floor,
        per=view.per,
    )
