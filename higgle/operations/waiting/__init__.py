"""Everything that waits, in one queue, each with its reason, what it holds, and its ways out."""

from collections.abc import Callable, Collection

from higgle.operations.waiting import people, work
from higgle.operations.waiting.entry import Waiting, WaitKind
from higgle.store.holds import HOLDS
from higgle.store.notifications import UNDELIVERED
from higgle.store.store import Store
from settlement.ledger import Approval
from supplier_agents.quote_desk.quote import OWNERS

__all__ = ["WaitKind", "Waiting", "approvals", "count", "waiting"]

_UNRULED = ", ".join([f"'{status}'" for status in OWNERS])
_ASKED = "status = 'pending' AND expires_at >= ?1"
# A conversation that an operator has taken over waits for them while its purchase does.
_HANDED_OFF = """handed_off_at >= 0
    AND (operator IS NULL OR NOT (SELECT finished FROM purchases WHERE id = purchase_id))"""
# A purchase is listed unless what it waits for is.
_UNEXPLAINED = f"""NOT finished
    AND NOT EXISTS (SELECT 1 FROM approvals WHERE purchase_id = purchases.id AND {_ASKED})
    AND NOT EXISTS (SELECT 1 FROM sessions JOIN approvals ON purchase_id = sessions.id
        WHERE stream = purchases.id AND {_ASKED})
    AND NOT EXISTS (SELECT 1 FROM conversations
        WHERE purchase_id = purchases.id AND handed_off_at >= 0)
    AND (
        NOT EXISTS (SELECT 1 FROM orders WHERE purchase_id = purchases.id AND waits_at <= ?1)
        OR EXISTS (SELECT 1 FROM reservations WHERE purchase_id = purchases.id
            AND NOT EXISTS (SELECT 1 FROM orders WHERE deal_id = reservations.deal_id))
    )"""

_Reader = Callable[[Store, str, str], Waiting | None]

# For each source: its ids and their places in the queue, given the time as ?1, and its reader.
# Requests come first, since they expire, and the soonest first. The others are oldest first.
_SOURCES: dict[str, tuple[str, _Reader]] = {
    "approval": (
        f"id, printf('a%012d-%012d', expires_at, position) FROM approvals WHERE {_ASKED}",
        people.approval_wait,
    ),
    "conversation": (
        f"id, printf('b%012d-%s', handed_off_at, id) FROM conversations WHERE {_HANDED_OFF}",
        people.conversation_wait,
    ),
    "quote": (
        f"id, printf('c%012d', position) FROM quotes WHERE status IN ({_UNRULED})",
        people.quote_wait,
    ),
    "purchase": (
        f"id, printf('d%012d-%s', created_at, id) FROM purchases WHERE {_UNEXPLAINED}",
        work.purchase_wait,
    ),
    "notification": (
        "channel || ':' || id, printf('e%012d-%s-%s', first_try_at, id, channel)"
        f" FROM notifications WHERE {UNDELIVERED.replace('?', '?1')}",
        people.notification_wait,
    ),
    "order": (
        # Money that has stopped or is due comes before the rest.
        "deal_id, printf('f%d%012d-%012d', coalesce(work_at > ?1, 1), waits_at, position)"
        " FROM orders WHERE waits_at <= ?1",
        work.order_wait,
    ),
    "hold": (f"id, printf('g%012d-%s', held_until, id) {HOLDS}", work.hold_wait),
}


def waiting(
    store: Store, sources: Collection[str] = _SOURCES, after: str = "", limit: int = -1
) -> list[Waiting]:
    """The queue, from after the wait with that `place`. Payments are of the source "order"."""
    query = f"{_waits(sources)} SELECT * FROM waits WHERE place > ?2 ORDER BY place LIMIT ?3"
    found: list[Waiting] = []
    while rows := store.database.run(query, store.clock(), after, limit):
        read = [one for source, *row in rows if (one := _SOURCES[source][1](store, *row))]
        found += read
        if len(read) == len(rows) or limit < 0:
            break
        # One that ended as it was read makes room for the next.
        after, limit = rows[-1][-1], limit - len(read)
    return found


def approvals(store: Store) -> list[Approval]:
    query = f"SELECT body FROM approvals WHERE {_ASKED} ORDER BY expires_at, position"
    return store.database.read(Approval, query, store.clock())


def count(store: Store) -> int:
    query = f"{_waits(_SOURCES)} SELECT count(*) FROM waits"
    return int(store.database.run(query, store.clock())[0][0])


def _waits(sources: Collection[str]) -> str:
    selects = " UNION ALL ".join([f"SELECT '{name}', {_SOURCES[name][0]}" for name in sources])
    return f"WITH waits (source, id, place) AS ({selects})"
