"""What waits for one of our own people: approvals, handed-off conversations and quotes."""

import shlex

from higgle.operations.approvals import goods_of, page_of, suppliers_of
from higgle.operations.conversations import room as rooms
from higgle.operations.conversations.overview import CAUSES
from higgle.operations.quotes import standing
from higgle.operations.waiting.entry import NOTHING, Waiting, cancelling, holdings
from higgle.store import notifications
from higgle.store.conversations import NO_ENTRIES
from higgle.store.quotes import StoredQuotes
from higgle.store.store import Store
from negotiation.people.entries import HandedOff
from negotiation.text.describe import describe_goods
from protocol.rulebook import BUYER
from settlement.approvals import find
from supplier_agents.quote_desk.rulings import goods_asked


def approval_wait(store: Store, id: str, place: str) -> Waiting:
    approval = find(store.ledger, id)
    deal, roles = approval.deal, approval.roles
    role = f" --role {shlex.quote(roles[0])}" if roles else ""
    return Waiting(
        kind="approval",
        id=id,
        what=goods_of(approval),
        buyer=deal.opening.buyer.name,
        supplier=suppliers_of(approval),
        whom=" or ".join(roles) or "approver",
        since=approval.requested_at,
        why=approval.why,
        commands=tuple([f"higgle approvals {one} {id}{role}" for one in ("approve", "reject")]),
        holds=holdings(store, deal.purchase_id) if approval.side is BUYER else NOTHING,
        page=page_of(approval),
        place=place,
        approval=approval,
    )


def conversation_wait(store: Store, id: str, place: str) -> Waiting | None:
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
        commands=("higgle serve console", cancelling(room.purchase.id)),
        holds=holdings(store, room.purchase.id),
        page=f"/conversations/{id}",
        place=place,
    )


def quote_wait(store: Store, id: str, place: str) -> Waiting | None:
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
        commands=(f"higgle quotes show {id}",),
        page=f"/quotes/{id}",
        place=place,
    )


def notification_wait(store: Store, id: str, place: str) -> Waiting | None:
    """`id` is the channel and the notification's own id."""
    channel, _, own = id.partition(":")
    failures = {(one.channel, one.id): one for one in notifications.undelivered(store)}
    if (failure := failures.get((channel, own))) is None:
        return None
    tries = f"{failure.tries:,} {'try' if failure.tries == 1 else 'tries'}"
    return Waiting(
        kind="notification",
        id=id,
        what=f"The {channel} about {failure.wait_id}",
        whom="operator",
        since=failure.first_try_at,
        why=f"It was not delivered, in {tries}. {failure.problem}",
        commands=("higgle resume",),
        page="/",
        place=place,
    )
