"""One party's journal, in the store."""

from collections.abc import Callable, Sequence

from msgspec import json

from higgle.store.database import Database
from negotiation.journal import Event

_DECODER: json.Decoder[Event] = json.Decoder(Event)


class StoredJournal:
    """`watch` is shown each event once it is safely stored."""

    def __init__(
        self, database: Database, owner: str, watch: Callable[[Event], None] | None = None
    ) -> None:
        self._database = database
        self._owner = owner
        self._watch = watch

    def append(self, stream: str, event: Event) -> None:
        self._database.run(
            "INSERT INTO journal (owner, stream, event) VALUES (?, ?, ?)",
            self._owner,
            stream,
            json.encode(event).decode(),
        )
        if self._watch is not None:
            self._watch(event)

    def read(self, stream: str) -> Sequence[Event]:
        rows = self._database.run(
            "SELECT event FROM journal WHERE stream = ? AND owner = ? ORDER BY position",
            stream,
            self._owner,
        )
        return [_DECODER.decode(event) for (event,) in rows]
