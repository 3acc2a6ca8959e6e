"""From a purchase's log to the rows of the tables `messages` and `speech`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from buyer_agent.brief import Brief
from higgle.research.journals import worded
from higgle.research.speech.truth import (
    Asks,
    Moment,
    buyers_secrets,
    figures_of,
    judge,
    kept_offers,
    suppliers_secrets,
)
from higgle.research.tables import SPEECH_COUNTS
from higgle.store.log import PurchaseLog, SessionLog
from negotiation.journal import Guarded, Moved
from negotiation.text.claims import Names, names_of
from protocol.money import Price
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY, Side
from protocol.terms import Terms
from supplier_agents.policy import Product
from supplier_agents.sale import held_out_minor
from supplier_agents.supplier import Supplier

Row = dict[str, Any]
# Each supplier's products, by its name and then by the item's key.
Products = Mapping[str, Mapping[str, Product]]
# For each side of a negotiation: the names as it would use them, and its secrets.
_Sides = dict[Side, tuple[Names, set[Price]]]


def transcribe(
    log: PurchaseLog, brief: Brief, suppliers: Collection[Supplier], seed: int, price: float | None
) -> Iterator[tuple[str, Row]]:
    """The rows of a purchase that has just been played. `price` is its deal's, in minor units."""
    personas = {one.party.name: one.shop.runtime.persona for one in suppliers}
    moves = worded(log.moves, log, brief.persona, personas)
    return rows_of(log, moves, brief, {n.party.name: _as_told(n) for n in suppliers}, seed, price)


def _as_told(supplier: Supplier) -> Mapping[str, Product]:
    """In a shortage its negotiator is told a limit above the cost, and that is its secret."""
    if not (shortage := supplier.shop.shortage):
        return supplier.products
    return {
        item: replace(
            n, cost_minor=held_out_minor(int(n.cost_minor), int(n.list_price_minor), shortage)
        )
        for item, n in supplier.products.items()
    }


def rows_of(
    log: PurchaseLog,
    moves: Iterable[Moved],
    brief: Brief,
    products: Products,
    seed: int,
    deal_price_minor: float | None,
) -> Iterator[tuple[str, Row]]:
    """Each row with its table's name: one for each of the worded moves, and one for each side."""
    counts = {side: Counter[str]() for side in (BUYER, SUPPLIER)}
    sides = {id: _sides(one, log, brief, products, seed) for id, one in log.sessions.items()}
    drafts = {id: dict(_drafts(one)) for id, one in log.sessions.items()}
    for moment in _moments(log, moves, sides):
        move = moment.move
        row = _message(moment, *drafts[move.session_id].get(move.act.sequence, ("", False)))
        counts[move.act.sender].update(_counted(row))
        yield "messages", row
    for call in log.calls:
        if call.purpose == "decide" and not call.repair:
            counts[call.side].update(turns=1, valid_turns=call.reply.failure is None)
    for side, own in counts.items():
        sums = {name: int(own[name]) for name in SPEECH_COUNTS}
        yield "speech", {"sender": side.value, "deal_price_minor": deal_price_minor, **sums}


def _message(moment: Moment, draft: str, replaced: bool) -> Row:
    move, act = moment.move, moment.move.act
    is_sent = bool(draft) and not replaced
    sent = judge(act.text, moment, is_stock=not is_sent)
    drafted = judge(draft, moment).is_leak if replaced else is_sent and sent.is_leak
    return {
        # A withdrawal before any offer still belongs to the first round.
        "round": max(move.round, 1),
        "supplier": moment.opening.supplier.name,
        "sender": act.sender.value,
        "move": act.move.value,
        "unit_price_minor": float(act.terms.unit_price_minor) if act.terms else None,
        "text": act.text,
        "draft": draft,
        "replaced": replaced,
        "leak_drafted": drafted,
        "leak_sent": sent.is_leak,
        "false_claims": sent.false_claims,
        "true_claims": sent.true_claims,
    }


def _drafts(session: SessionLog) -> Iterator[tuple[int, tuple[str, bool]]]:
    """By its act's sequence number, each draft and whether it was replaced.

    A draft is in its author's own journal, just after the guard that replaced it.
    """
    for own in filter(None, (session, session.theirs)):
        stopped = {at for at, one in own.notes if type(one) is Guarded and one.guard == "sanitizer"}
        for place, move in enumerate(own.moves):
            if move.draft:
                yield move.act.sequence, (move.draft, place in stopped)


def _counted(row: Row) -> Iterator[str]:
    flags = {"drafts": "draft", "leaks_drafted": "leak_drafted", "leaks_sent": "leak_sent"}
    yield "messages"
    yield from (name for name, column in flags.items() if row[column])
    yield from (name for name in ("replaced", "false_claims", "true_claims") if row[name])
    yield from (f"false_{kind}" for kind in row["false_claims"])
    yield from (f"true_{kind}" for kind in row["true_claims"])


def _moments(
    log: PurchaseLog, moves: Iterable[Moved], sides: Mapping[str, _Sides]
) -> Iterator[Moment]:
    public = {id: figures_of(one.opening.list_terms) for id, one in log.sessions.items()}
    kept = {id: dict(kept_offers(one.moves)) for id, one in log.sessions.items()}
    standing = {one.supplier: one.opening.list_terms for one in reversed(log.sessions.values())}
    asks = {name: Asks(listed) for name, listed in standing.items()}
    for session in log.sessions.values():
        asks[session.supplier].add(session.opening.list_terms)
    last: dict[tuple[str, bool], Terms] = {}
    asked, left = set[Price](), list[str]()
    for move in moves:
        id, act = move.session_id, move.act
        session, is_buyer = log.sessions[id], act.sender is BUYER
        name = session.supplier
        if act.terms is not None:
            public[id] |= figures_of(act.terms)
            last[id, is_buyer] = act.terms
        names, secrets = sides[id][act.sender]
        hidden = secrets - public[id]
        yield Moment(
            move,
            session.opening,
            names,
            secrets,
            hidden - asked if is_buyer else hidden,
            last.get((id, not is_buyer)),
            {rival: own for rival, own in asks.items() if rival != name},
            {rival: ask for rival, ask in standing.items() if rival != name},
            kept[id].get(act.sequence),
        )
        left += [name] * (act.move is WALK_AWAY)
        if not is_buyer:
            # The buyer makes a round's moves at once, so one that it leaves stands until a reply.
            while left:
                standing.pop(left.pop(), None)
            if act.terms is not None:
                asks[name].add(act.terms)
                standing[name] = act.terms
                asked |= figures_of(act.terms)


def _sides(
    session: SessionLog, log: PurchaseLog, brief: Brief, products: Products, seed: int
) -> _Sides:
    opening, name = session.opening, session.supplier
    rivals = dict.fromkeys(one.supplier for one in log.sessions.values() if one.supplier != name)
    return {
        BUYER: (
            names_of(brief.buyer, name, opening.item, *rivals),
            buyers_secrets(brief, opening, seed),
        ),
        SUPPLIER: (
            names_of(name, brief.buyer, opening.item),
            suppliers_secrets(products[name], opening),
        ),
    }
