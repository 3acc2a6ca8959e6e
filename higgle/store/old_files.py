"""Take into the database the JSON files that formats 1 and 2 kept beside it.

All are stored in one transaction, with their names, and are moved aside only after it. So a crash
or a second process finds either that nothing was taken in, or that everything was.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError, Struct, field, json

from higgle.store import conversations
from higgle.store.conversations import ChatLink, Place
from higgle.store.database import StoreError
from higgle.store.notifications import WEBHOOK, note_delivered
from higgle.store.store import OLD_FILES, Store
from higgle.store.upgrade import in_lines
from negotiation.people.conversation import Conversation
from protocol.names import name_key

_ASIDE = "taken-in"

_T = TypeVar("_T")


class _File(Struct):
    """What any of the three kinds of file may have."""

    format: int = 1
    place: Place | None = None
    link: ChatLink | None = None
    operators: list[dict[str, Any]] = []
    ids: list[str] = []


class _Talk(Struct):
    conversation: Conversation = field(default_factory=Conversation)


def take_in(store: Store) -> None:
    run, folder = store.database.run, store.folder
    with store.database.transaction():
        names = [name for name in OLD_FILES if (folder / name).exists()]
        for name in names:
            if run("INSERT OR IGNORE INTO taken_in VALUES (?) RETURNING name", name):
                path = folder / name
                for file in sorted(path.glob("chat_*.json")) if path.is_dir() else [path]:
                    _take(store, file)
                store.audit.append("operator", name, "higgle", f"Took {name} into the store.")
    for name in names:
        # Another process may have moved it. One that stays where it is is never read again.
        with suppress(OSError):
            (folder / _ASIDE).mkdir(mode=0o700, exist_ok=True)
            (folder / name).rename(folder / _ASIDE / name)


def _take(store: Store, path: Path) -> None:
    run, file = store.database.run, _read(path, _File)
    if file.format > 1:
        raise StoreError(f"{path} has format {file.format}, which no higgle writes. Move it away.")
    for operator in file.operators:
        row = (name_key(str(operator.get("name"))), json.encode(operator).decode())
        run("INSERT OR IGNORE INTO operators VALUES (?, ?)", *row)
    for id in file.ids:
        note_delivered(store, id, WEBHOOK)
    if (place := file.place) is not None:
        query = "SELECT json_extract(scenario, '$.item') FROM purchases WHERE id = ?"
        # The file of a purchase that this store does not have could never be opened.
        for (item,) in run(query, place.purchase_id):
            old = _read(path, _Talk, item).conversation
            conversation = Conversation(stake=old.stake, own_stake=old.own_stake)
            conversation.add(*old.entries)
            conversations.save(store, place, conversation)
            conversations.set_link(store, place, file.link)


def _read(path: Path, shape: type[_T], item: str | None = None) -> _T:
    """With the purchase's `item`, its terms are brought up to date."""
    try:
        content = path.read_bytes()
        return json.decode(content if item is None else in_lines(content, item), type=shape)
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error
    except (DecodeError, UnicodeDecodeError) as error:
        raise StoreError(f"{path} is damaged ({error}). Restore it, or delete it.") from error
