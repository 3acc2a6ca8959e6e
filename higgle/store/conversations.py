"""Stored conversations: a row for each entry, and one for how each conversation stands."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import cast

from msgspec import Struct, json
from msgspec.structs import astuple, replace

from higgle.store.audit import Kind
from higgle.store.store import Store
from negotiation.people import entries as e
from negotiation.people.conversation import Conversation, quote
from protocol.rulebook import BUYER, Side

NO_ENTRIES = 2**53
"""A `start` past the end of any conversation."""

_ENTRY = cast("type[e.Entry]", e.Entry)
_UNSETTLED = "[They have not said whether this is a condition.]"
_PLAIN_DEEDS: dict[type[e.Entry], tuple[Kind, str, str]] = {
    e.Withdrawn: ("transition", "person", "withdrew a condition"),
    e.HeldBack: ("transition", "agent", "held back a last offer that it would refuse"),
    e.Resumed: ("transition", "agent", "took the conversation up again"),
}


class Place(Struct, frozen=True):
    """Where a person sits: on `side` of one purchase's negotiation with `supplier`."""

    purchase_id: str
    supplier: str
    side: Side

    @property
    def id(self) -> str:
        """A hash, so that a link shows nothing of the purchase."""
        return f"chat_{sha256(json.encode(self)).hexdigest()[:16]}"


class ChatLink(Struct, frozen=True):
    digest: str
    expires_at: int


def find(store: Store, id: str) -> Place | None:
    """None until something is stored of it."""
    return next(iter(_places(store, "id = ?", id)), None)


def handed_off(store: Store) -> list[Place]:
    """Those that want or have an operator. A person may ask for a human after the deal, too."""
    return _places(store, "handed_off_at IS NOT NULL ORDER BY handed_off_at")


def last_written(store: Store) -> Place | None:
    last = "SELECT conversation_id FROM conversation_entries ORDER BY position DESC LIMIT 1"
    return next(iter(_places(store, f"id = ({last})")), None)


def read(store: Store, place: Place, start: int = NO_ENTRIES) -> Conversation:
    """How it stands, with its entries from number `start` on."""
    database, id = store.database, place.id
    found = database.read(Conversation, "SELECT state FROM conversations WHERE id = ?", id)
    conversation = found[0] if found else Conversation()
    if start < conversation.length:
        query = (
            "SELECT entry FROM conversation_entries"
            " WHERE conversation_id = ? AND number >= ? AND number < ? ORDER BY number"
        )
        conversation.entries = database.read(_ENTRY, query, id, start, conversation.length)
    return conversation


@contextmanager
def editing(store: Store, place: Place) -> Iterator[Conversation]:
    """One writer at a time, in any process. An error inside the block stores nothing.

    A model may read a message inside the block, so the store's write lock is taken only after it.
    """
    with store.holding_now(place.id):
        conversation = read(store, place)
        before = json.encode(conversation)
        yield conversation
        if json.encode(conversation) != before:
            with store.database.transaction():
                save(store, place, conversation)
                _audit(store, place, conversation.entries)


def save(store: Store, place: Place, conversation: Conversation) -> None:
    """Call it in a transaction, with no entries but those that are not stored yet."""
    run, id, control = store.database.run, _row_for(store, place), conversation.control
    state = json.encode(replace(conversation, entries=[])).decode()
    update = "UPDATE conversations SET state = ?, handed_off_at = ?, operator = ? WHERE id = ?"
    run(update, state, control and control.at, conversation.operator, id)
    for number, entry in conversation.numbered():
        insert = "INSERT INTO conversation_entries VALUES (NULL, ?, ?, ?)"
        run(insert, id, number, json.encode(entry).decode())


def link_of(store: Store, id: str) -> ChatLink | None:
    query = (
        "SELECT link_digest, link_expires_at FROM conversations"
        " WHERE id = ? AND link_digest IS NOT NULL"
    )
    return next((ChatLink(*row) for row in store.database.run(query, id)), None)


def set_link(store: Store, place: Place, link: ChatLink | None) -> None:
    update = "UPDATE conversations SET link_digest = ?, link_expires_at = ? WHERE id = ?"
    store.database.run(update, *(astuple(link) if link else (None, None)), _row_for(store, place))


def conditions(store: Store, purchase_id: str, supplier: str) -> tuple[str, ...]:
    """What people made a deal depend on, or may have, in their own words. No signed term has it."""
    found: list[str] = []
    for side in Side:
        conversation = read(store, Place(purchase_id, supplier, side))
        found += conversation.conditions
        found += (f"{one} {_UNSETTLED}" for one in conversation.remarks)
    return tuple(found)


def agreed_conditions(store: Store, purchase_id: str, supplier: str) -> tuple[str, ...]:
    """Only those that an operator agreed to, or that a move was made on."""
    talks = [read(store, Place(purchase_id, supplier, side)) for side in Side]
    return tuple(
        [c for one in talks for c in one.conditions if c in one.built_on or c not in one.unruled]
    )


def _places(store: Store, where: str, *values: object) -> list[Place]:
    query = f"SELECT purchase_id, supplier, side FROM conversations WHERE {where}"
    return [Place(id, name, Side(side)) for id, name, side in store.database.run(query, *values)]


def _row_for(store: Store, place: Place) -> str:
    """The id of the conversation's row, which is made if need be."""
    insert = (
        "INSERT OR IGNORE INTO conversations (id, purchase_id, supplier, side) VALUES (?, ?, ?, ?)"
    )
    store.database.run(insert, place.id, place.purchase_id, place.supplier, place.side.value)
    return place.id


def _audit(store: Store, place: Place, entries: Sequence[e.Entry]) -> None:
    """This also tells open console pages that there is news."""
    person = "the buyer" if place.side is BUYER else place.supplier
    for kind, actor, deed in filter(None, map(_deed, entries)):
        store.audit.append(kind, place.purchase_id, actor, f"In {place.id}, with {person}: {deed}.")


def _deed(entry: e.Entry) -> tuple[Kind, str, str] | None:
    """Who did what, for an entry that belongs in the audit trail."""
    match entry:
        case e.TakenOver():
            return "operator", entry.operator, "took over"
        case e.HandedBack():
            return "operator", entry.operator, "handed back"
        case e.Ruled():
            verb = "agreed to" if entry.agreed else "declined"
            return "operator", entry.operator, f"{verb} their conditions"
        case e.Overruled():
            return "operator", entry.operator, f"overruled the sanitizer on {quote(entry.words)}"
        case e.HandedOff():
            return "transition", "agent", f"handed off ({entry.cause})"
        case e.Confirmed():
            return "transition", entry.author, f"confirmed a move ({entry.move})"
        case e.Said(author="person" | "operator"):
            return "transition", entry.author, "wrote"
    return _PLAIN_DEEDS.get(type(entry))
