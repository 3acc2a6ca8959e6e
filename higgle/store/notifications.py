"""What each channel has been told of each wait, and the deliveries that failed.

A row's id is its wait's, and for a wait that can come again, a hyphen and the time that it began.
"""

from collections.abc import Iterable

from msgspec import Struct

from higgle.store.store import Store
from supplier_agents.quote_desk.quote import OWNERS

WEBHOOK, MAIL = "webhook", "mail"

_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 300
# Longer than any try, so that only a dead process's claim runs out.
_CLAIM_SECONDS = 60
# The `problem` of a row that a process has claimed. A first try's is empty, so it is not listed.
_TRYING_AGAIN = "It is being tried again."
_PUT_OFF = "Other deliveries used up the time."

_COLUMNS = "id, channel, tries, first_try_at, next_try_at, problem"
_WAIT_ID = "substr(notifications.id, 1, instr(notifications.id || '-', '-') - 1)"

UNDELIVERED = f"""
    delivered_at IS NULL AND problem != '' AND (
        EXISTS (SELECT 1 FROM approvals
            WHERE id = notifications.id AND status = 'pending' AND expires_at >= ?)
        OR EXISTS (SELECT 1 FROM conversations WHERE id = {_WAIT_ID} AND handed_off_at >= 0)
        OR EXISTS (SELECT 1 FROM quotes WHERE id = {_WAIT_ID}
            AND status IN ({", ".join(f"'{status}'" for status in OWNERS)}))
    )
"""
"""The condition on `notifications` for a failure whose wait goes on. It takes the time now."""


class Undelivered(Struct, frozen=True):
    """A delivery that failed. Its `problem` repeats no address, password or reply."""

    id: str
    channel: str
    tries: int
    first_try_at: int
    next_try_at: int
    problem: str

    @property
    def wait_id(self) -> str:
        return self.id.partition("-")[0]


def undelivered(store: Store) -> list[Undelivered]:
    """Oldest first."""
    query = f"SELECT {_COLUMNS} FROM notifications WHERE {UNDELIVERED}"
    found = [Undelivered(*row) for row in store.database.run(query, store.clock())]
    return sorted(found, key=lambda one: (one.first_try_at, one.id, one.channel))


def unfinished(store: Store) -> set[str]:
    """The ids that some channel has tried and not delivered, whether or not they still wait."""
    query = "SELECT id FROM notifications WHERE delivered_at IS NULL"
    return {id for (id,) in store.database.run(query)}


def drop(store: Store, ids: Iterable[str]) -> None:
    for id in ids:
        store.database.run("DELETE FROM notifications WHERE id = ? AND delivered_at IS NULL", id)


def tries_if_due(store: Store, id: str, channel: str, at_once: bool) -> int | None:
    """How often it was tried, or None if it is not to be now. `at_once` cuts a pause short."""
    query = (
        "SELECT delivered_at, tries, next_try_at, problem FROM notifications"
        " WHERE id = ? AND channel = ?"
    )
    if not (rows := store.database.run(query, id, channel)):
        return 0
    delivered_at, tries, next_try_at, problem = rows[0]
    is_claimed = problem in ("", _TRYING_AGAIN)
    is_due = next_try_at <= store.clock() or (at_once and not is_claimed)
    return int(tries) if delivered_at is None and is_due else None


def claim(store: Store, id: str, channel: str, at_once: bool) -> bool:
    """Take the next try, which then no other process makes. False if it is not due."""
    with store.database.transaction():
        if tries_if_due(store, id, channel, at_once) is None:
            return False
        now = store.clock()
        store.database.run(
            f"INSERT INTO notifications ({_COLUMNS}) VALUES (?, ?, 1, ?, ?, '')"
            " ON CONFLICT (id, channel) DO UPDATE"
            " SET tries = tries + 1, next_try_at = excluded.next_try_at, problem = ?",
            id,
            channel,
            now,
            now + _CLAIM_SECONDS,
            _TRYING_AGAIN,
        )
    return True


def note_delivered(store: Store, id: str, channel: str) -> None:
    store.database.run(
        "INSERT INTO notifications (id, channel, delivered_at) VALUES (?, ?, ?)"
        " ON CONFLICT (id, channel) DO UPDATE"
        " SET delivered_at = excluded.delivered_at, problem = ''",
        id,
        channel,
        store.clock(),
    )


def note_failed(store: Store, id: str, channel: str, problem: str) -> list[Undelivered]:
    """The failure as it is kept, or none if its wait has ended meanwhile."""
    rows = store.database.run(
        "UPDATE notifications SET problem = ?, next_try_at = ? + min(? << min(tries - 1, 16), ?)"
        f" WHERE id = ? AND channel = ? AND delivered_at IS NULL RETURNING {_COLUMNS}",
        problem,
        store.clock(),
        _FIRST_PAUSE_SECONDS,
        _LONGEST_PAUSE_SECONDS,
        id,
        channel,
    )
    return [Undelivered(*row) for row in rows]


def put_off(store: Store, ids: Iterable[str], channel: str) -> list[Undelivered]:
    """Keep in view those that there was no time to try. Gives the ones that were not kept yet."""
    query = (
        f"INSERT OR IGNORE INTO notifications ({_COLUMNS}) VALUES (?, ?, 0, ?, ?, ?)"
        f" RETURNING {_COLUMNS}"
    )
    now = store.clock()
    with store.database.transaction():
        return [
            Undelivered(*row)
            for id in ids
            for row in store.database.run(query, id, channel, now, now, _PUT_OFF)
        ]
