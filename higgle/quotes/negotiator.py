"""A market supplier that answers through its desk: it offers no price that was not approved."""

from collections.abc import Mapping
from decimal import Decimal
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from higgle.quotes.reading import read_policy
from higgle.quotes.runs import Runner
from higgle.store.store import Store
from negotiation.catalogue import Factory
from negotiation.desk import current_desk
from negotiation.view import Decision, NegotiatorFailure, NotYet, View
from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from protocol.rulebook import SUPPLIER
from protocol.terms import LineItem
from scenarios.schema import NegotiatorSpec
from supplier_agents.quote_desk.desk import Desk
from supplier_agents.quote_desk.quote import Line, Quote, Rfq


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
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


def _read_settings(options: Mapping[str, Any]) -> Settings:
    try:
        return msgspec.convert(dict(options), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The desk's options are file and counters: {error}.") from error


class ThroughDesk:
    def __init__(self, store: Store | None, policy: Desk, counters: int) -> None:
        self._store = store
        self._policy = policy
        self._counters = counters

    async def decide(self, view: View) -> Decision:
        if self._store is None or view.side is not SUPPLIER:
            raise NegotiatorFailure(
                "no_desk",
                "A desk needs people and a state folder, and answers only for a supplier.",
            )
        seat = current_desk()
        runner, desk = Runner(self._store, seat.switchboard), self._desk(view, seat.party)
        rfq = Rfq(
            customer=view.counterparty,
            route="",
            commodity=view.item,
            lines=tuple(Line(one.item, one.quantity) for one in _listed(view)),
            discount=_asked(view, desk),
        )
        # One quote a session, so that a repeated turn finds the quote that it began.
        id = "quote_" + sha256(f"{seat.party} {seat.session_id}".encode()).hexdigest()[:12]
        quote = await runner.submit(desk, rfq, view.counterparty, id)
        if rfq.discount is not None and self._takes_counter(view, quote):
            quote = await runner.counter(quote.id, rfq.discount, view.counterparty)
        if quote.owner is not None:
            waits = f"{desk.name}'s {quote.id} waits for its {quote.owner}."
            raise NotYet("awaiting_desk", f"{waits} See `higgle quotes show {quote.id}`.")
        if not quote.sent:
            return Decision.walk_away(why=f"{quote.id} was rejected.")
        return Decision.counter(_approved_minor(quote), terms={}, why=f"Approved as {quote.id}.")

    def _desk(self, view: View, name: str) -> Desk:
        """The critic takes the true cost when that is the more cautious."""
        caps = self._policy.guardrails
        cost = max(caps.critic_cost, Decimal(view.limit_minor) / view.list_price_minor)
        return replace(
            self._policy,
            name=name,
            currency=view.currency,
            rates={"": {one.item: one.unit_price_minor for one in _listed(view)}},
            payment_terms=(_list_payment_terms(view),),
            guardrails=replace(caps, critic_cost=cost, max_quantity=MAX_QUANTITY),
        )

    def _takes_counter(self, view: View, quote: Quote) -> bool:
        """A bid is a counter once it answers the last approved price, and has moved towards it."""
        if quote.owner or not quote.sent or not view.my_offers:
            return False
        # A bid is cut to the ceiling, so a quote sent at the ceiling leaves nothing to ask for.
        if quote.sent[-1].price.discount >= quote.desk.guardrails.max_discount:
            return False
        # The first bid made the quote. Counting the moves makes a repeated turn harmless.
        bids = [offer.terms.unit_price_minor for offer in view.their_offers]
        moves = sum(later > earlier for earlier, later in pairwise(bids))
        return quote.counters < min(moves, self._counters) and bids[-1] < _approved_minor(quote)


def _approved_minor(quote: Quote) -> int:
    """The lowest, since raising a standing price would be a breach."""
    return min(sent.price.lines[0].unit_price_minor for sent in quote.sent)


def _asked(view: View, desk: Desk) -> Decimal | None:
    """A low opening bid is a tactic and not a slip of the pen, so it is cut to the ceiling."""
    if not view.their_offers:
        return None
    discount = 1 - Decimal(view.their_offers[-1].terms.unit_price_minor) / _list_price_minor(view)
    return min(max(discount, Decimal(0)), desk.guardrails.max_discount)


def _listed(view: View) -> tuple[LineItem, ...]:
    """One discount runs across every line, so the desk must see them all."""
    further = view.valuation.list_terms.lines if view.valuation else ()
    return (LineItem(view.item, view.quantity, _list_price_minor(view)), *further)


def _list_price_minor(view: View) -> int:
    return view.valuation.list_terms.unit_price_minor if view.valuation else view.list_price_minor


def _list_payment_terms(view: View) -> str:
    terms = view.valuation.list_terms if view.valuation else view.their_offers[-1].terms
    return terms.payment_terms.replace("_", " ")
