"""All that waits for one of our own people: approvals, handed-off conversations and quotes."""

import shlex
from collections.abc import Callable, Collection
from typing import Literal, get_args

from msgspec import Struct

from higgle.operations.approvals import goods_of, page_of, suppliers_of
from higgle.operations.conversations import room as rooms
from higgle.operations.conversations.overview import CAUSES
from higgle.operations.quotes import standing
from higgle.store.conversations import NO_ENTRIES
from higgle.store.quotes import StoredQuotes
from higgle.store.store import Store
from negotiation.people.entries import HandedOff
from negotiation.text.describe import describe_goods
from settlement.approvals import find
from settlement.ledger import Approval
from supplier_agents.quote_desk.quote import OWNERS
from supplier_agents.quote_desk.rulings import goods_asked

WaitKind = Literal["approval", "conversation", "quote"]
EVERY_KIND: tuple[WaitKind, ...] = get_args(WaitKind)

# Requests come first, since they expire, and the soonest first. The others are oldest first.
# A conversation that an operator has taken over waits for them while its purchase does.
_WAITS = f"""
    WITH waits (kind, id, place) AS (
        SELECT 'approval', id, printf('a%012d-%012d', expires_at, position) FROM approvals
        WHERE status = 'pending' AND expires_at >= ?
        UNION ALL
        SELECT 'conversation', id, printf('b%012d-%s', handed_off_at, id) FROM conversations
        WHERE handed_off_at >= 0
        AND (operator IS NULL OR NOT (SELECT finished FROM purchases WHERE id = purchase_id))
        UNION ALL
        SELECT 'quote', id, printf('c%012d', position) FROM quotes
        WHERE status IN ({", ".join(f"'{status}'" for status in OWNERS)})
    )
"""


class Waiting(Struct, frozen=True, kw_only=True):
    """One wait. `whom` is a role or a name, `command` leads to its end, and so does `page`."""

    kind: WaitKind
    id: str
    what: str
    buyer: str
    supplier: str
    whom: str
    since: int
    why: str
    command: str
    page: str
    # Its place in the queue, from which the next page goes on.
    place: str
    approval: Approval | None = None


def waiting(
    store: Store, kinds: Collection[WaitKind] = EVERY_KIND, after: str = "", limit: int = -1
) -> list[Waiting]:
    """The queue, from after the wait with that `place`."""
    query = (
        f"{_WAITS} SELECT * FROM waits WHERE kind IN ({', '.join('?' * len(kinds))})"
        " AND place > ? ORDER BY place LIMIT ?"
    )
    while True:
        rows = store.database.run(query, store.clock(), *kinds, after, limit)
        found = [one for kind, *row in rows if (one := _READERS[kind](store, *row))]
        # One that ended as it was read makes room for the next.
        if len(found) == len(rows):
            return found


def approvals(store: Store) -> list[Approval]:
    return [one.approval for one in waiting(store, ["approval"]) if one.approval]


def count(store: Store) -> int:
    return int(store.database.run(f"{_WAITS} SELECT count(*) FROM waits", store.clock())[0][0])


def _approval(store: Store, id: str, place: str) -> Waiting:
    approval = find(store.ledger, id)
    deal, roles = approval.deal, approval.roles
    return Waiting(
        kind="approval",
        id=id,
        what=goods_of(approval),
        buyer=deal.opening.buyer.name,
        supplier=suppliers_of(approval),
        whom=" or ".join(roles) or "approver",
        since=approval.requested_at,
        why=approval.why,
        command=f"higgle approvals approve {id}"
        + (f" --role {shlex.quote(roles[0])}" if roles else ""),
        page=page_of(approval),
        place=place,
        approval=approval,
    )


def _conversation(store: Store, id: str, place: str) -> Waiting | None:
    room = rooms.find(store, id, NO_ENTRIES)
    if (control := room.conversation.control) is None:
        return None
    opening = room.table.opening
    return Waiting(
        kind="conversation",
        id=id,
        what=describe_goods(opening.list_terms.lines, named=True),
        buyer=opening.buyer.name,
        supplier=opening.supplier.name,
        whom=room.conversation.operator or "approver",
        since=control.at,
        why=CAUSES[control.cause] if isinstance(control, HandedOff) else "It was taken over.",
        command="higgle serve console",
        page=f"/conversations/{id}",
        place=place,
    )


def _quote(store: Store, id: str, place: str) -> Waiting | None:
    quote = StoredQuotes(store).get(id)
    if quote.owner is None:
        return None
    return Waiting(
        kind="quote",
        id=id,
        what=goods_asked(quote.rfq),
        buyer=quote.rfq.customer,
        supplier=quote.desk.name,
        whom=quote.owner,
        since=store.audit.page(subject=id, limit=1)[0].at,
        why=" ".join((f"{standing(quote)}.", *quote.findings)),
        # A quote is ruled on only once it has been read, and this prints each ruling's command.
        command=f"higgle quotes show {id}",
        page=f"/quotes/{id}",
        place=place,
    )


_READERS: dict[WaitKind, Callable[[Store, str, str], Waiting | None]] = {
    "approval": _approval,
    "conversation": _conversation,
    "quote": _quote,
}
