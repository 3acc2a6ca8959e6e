"""The directory's queries and replies. The server, the client and OpenAPI all read them here."""

from typing import Annotated, Self

import msgspec
from msgspec import Meta

from directory.limits import MAX_PAGE_RECORDS, MAX_PATTERN_CHARACTERS
from directory.listing import NoSuchItem
from directory.nearest import MAX_NEAREST
from directory.proof import Cid
from directory.supplier_record import Currency, ItemName

RECORDS_PATH = "/v1/records"

Pattern = Annotated[str, Meta(max_length=MAX_PATTERN_CHARACTERS)]


class Query(msgspec.Struct, forbid_unknown_fields=True):
    """A search. A record must match every field that is given."""

    item: ItemName | None = None
    currency: Currency = "USD"
    name: Pattern | None = None
    version: Pattern | None = None
    description: Pattern | None = None
    author: Pattern | None = None
    skill: Pattern | None = None
    domain: Pattern | None = None
    module: Pattern | None = None
    locator: Pattern | None = None
    annotation: Pattern | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE_RECORDS)] = MAX_PAGE_RECORDS
    after: Cid | None = None


class Page(msgspec.Struct):
    """Entries in CID order. When nobody sells the item, the last two fields say what is sold."""

    # Each is parsed on its own, so that a bad one does not spoil the page.
    entries: Annotated[list[msgspec.Raw], Meta(max_length=MAX_PAGE_RECORDS)]
    next: Cid | None = None
    nearest: Annotated[list[ItemName], Meta(max_length=MAX_NEAREST)] = []
    currencies: list[Currency] = []

    @classmethod
    def of_miss(cls, miss: NoSuchItem) -> Self:
        return cls([], None, list(miss.nearest), list(miss.currencies))


class Receipt(msgspec.Struct):
    """The record that was published or withdrawn."""

    cid: Cid


class Health(msgspec.Struct):
    """The server is up, and its store answers."""

    status: str
    records: int


class Failure(msgspec.Struct):
    """A fixed code for programs, and a message for people."""

    code: str
    message: str
