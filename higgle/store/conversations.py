"""One versioned file for each conversation, in the state folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from msgspec import Struct, field, json

from higgle.store.database import StoreError
from higgle.store.files import Versioned, read_file, write_file
from higgle.store.store import Store
from negotiation.people.conversation import (
    Confirmed,
    Conversation,
    Entry,
    HandedBack,
    HandedOff,
    Resumed,
    Ruled,
    Said,
    TakenOver,
    Withdrawn,
)
from protocol.rulebook import BUYER, Side

_ID = re.compile(r"chat_[0-9a-f]{16}")
_FOLDER = "conversations"
_FLAG = ".handed-off"
_UNSETTLED = "[They have not said whether this is a condition.]"


class Place(Struct, frozen=True):
    """Where a person sits: on `side` of one purchase's negotiation with `supplier`."""

    purchase_id: str
    supplier: str
    side: Side

    @property
    def id(self) -> str:
        """A hash, since a supplier that knew the purchase's id could name its rivals' sessions."""
        return f"chat_{sha256(json.encode(self)).hexdigest()[:16]}"


class Link(Struct, frozen=True):
    digest: str
    expires_at: int


class Kept(Versioned):
    place: Place | None = None
    link: Link | None = None
    conversation: Conversation = field(default_factory=Conversation)


def read(store: Store, id: str) -> Kept:
    """It has no `place` if there is no such conversation. `id` may be a stranger's text."""
    return read_file(_path(store, id), Kept) if _ID.fullmatch(id) else Kept()


@contextmanager
def editing(store: Store, place: Place) -> Iterator[Kept]:
    """One writer at a time, in any process. An error inside the block stores nothing."""
    path = _path(store, place.id)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            kept = read_file(path, Kept)
            before, known = json.encode(kept), len(kept.conversation.entries)
            kept.place = place
            yield kept
            if json.encode(kept) != before:
                _write(path, kept)
            _audit(store, place, kept.conversation.entries[known:])
    except OSError as error:
        raise StoreError(f"Cannot keep {path}: {error.strerror}.") from error


def conditions(store: Store, purchase_id: str, supplier: str) -> tuple[str, ...]:
    """What people made a deal depend on, or may have, in their own words. No signed term has it."""
    found: list[str] = []
    for side in Side:
        conversation = read(store, Place(purchase_id, supplier, side).id).conversation
        found += conversation.conditions
        found += (f"{one} {_UNSETTLED}" for one in conversation.remarks)
    return tuple(found)


def handed_off(store: Store) -> list[Place]:
    """Those that the agent does not have. A person may ask for a human after the deal, too."""
    flags = sorted((store.folder / _FOLDER).glob(f"*{_FLAG}"))
    found = [read(store, flag.stem) for flag in flags]
    return [kept.place for kept in found if kept.place and kept.conversation.control]


def last_written(store: Store) -> Place | None:
    paths = (store.folder / _FOLDER).glob("chat_*.json")
    path = max(paths, key=lambda one: one.stat().st_mtime_ns, default=None)
    return read(store, path.stem).place if path else None


def _write(path: Path, kept: Kept) -> None:
    """The flag spares reading every file. A crash may leave one too many, but never too few."""
    if kept.conversation.control:
        path.with_suffix(_FLAG).touch()
    write_file(path, kept)
    if not kept.conversation.control:
        path.with_suffix(_FLAG).unlink(missing_ok=True)


def _audit(store: Store, place: Place, entries: list[Entry]) -> None:
    """This also tells open console pages that there is news."""
    person = "the buyer" if place.side is BUYER else place.supplier
    with store.database.transaction():
        for entry in entries:
            if (done := _deed(entry)) is None:
                continue
            actor, deed = done
            detail = f"In {place.id}, with {person}: {deed}."
            if isinstance(entry, TakenOver | HandedBack | Ruled):
                store.audit.append("operator", place.purchase_id, actor, detail)
            else:
                store.audit.append("transition", place.purchase_id, actor, detail)


def _deed(entry: Entry) -> tuple[str, str] | None:
    """Who did what, for an entry that belongs in the audit trail."""
    match entry:
        case TakenOver(operator=actor):
            return actor, "took over"
        case HandedBack(operator=actor):
            return actor, "handed back"
        case Ruled(operator=actor):
            return actor, f"{'agreed to' if entry.agreed else 'declined'} their conditions"
        case Withdrawn():
            return "person", "withdrew a condition"
        case Resumed():
            return "agent", "took the conversation up again"
        case HandedOff():
            return "agent", f"handed off ({entry.cause})"
        case Confirmed(author=author):
            return author, f"confirmed a move ({entry.move})"
        case Said(author="person" | "operator" as author):
            return author, "wrote"
    return None


def _path(store: Store, id: str) -> Path:
    return store.folder / _FOLDER / f"{id}.json"
