"""A supplier's OASF record. OASF has no catalogue module, so listings ride in annotations."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from directory.content import Record
from directory.errors import InvalidRecord
from directory.limits import MAX_ITEM_CHARACTERS
from directory.listing import Listing
from directory.oasf import A2A_MODULE, A2A_MODULE_ID, JSON_ERRORS, check_structure, fault
from protocol.a2cn import Amount, Quantity
from protocol.money import MAX_AMOUNT_MINOR, ExactPrice, Price, as_price
from protocol.names import name_key
from protocol.options import MAX_DAYS
from protocol.tariff import MAX_BREAKS, Tariff

Currency = Annotated[str, Meta(min_length=3, max_length=3, pattern="^[A-Z]{3}$")]
ItemName = Annotated[str, Meta(max_length=MAX_ITEM_CHARACTERS, pattern=r"\S")]

_DID = "higgle.did"
_PAYEE = "higgle.payee"
_ITEM = "higgle.item."

_SKILLS = {
    "business_professional/sales": 1201,
    "ai_ml_engineering/agent_orchestration/negotiation_resolution": 70905,
}
_DOMAINS = {"retail_and_ecommerce/order_fulfillment": 2004}


# A price that is finer than a cent is a decimal in a string.
_Price = Annotated[int, Meta(ge=1, le=MAX_AMOUNT_MINOR)] | ExactPrice


class _Item(msgspec.Struct, omit_defaults=True):
    item: ItemName
    currency: Currency
    list_price_minor: _Price
    shipping_minor: Amount = 0
    delivery_days: Annotated[int, Meta(ge=0, le=MAX_DAYS)] | None = None
    breaks: Annotated[tuple[tuple[Quantity, _Price], ...], Meta(max_length=MAX_BREAKS)] = ()
    min_quantity: Quantity = 1
    pack_size: Quantity = 1
    min_order_minor: Amount = 0

    @classmethod
    def of(cls, one: Listing) -> "_Item":
        breaks, *minimums = astuple(one.tariff)
        written = tuple((least, _written(price)) for least, price in breaks)
        price, carriage = _written(one.list_price_minor), (one.shipping_minor, one.delivery_days)
        return cls(one.item, one.currency, price, *carriage, written, *minimums)

    def listing(self, supplier: str, did: str, payee: str, url: str) -> Listing:
        breaks = tuple(sorted({n: as_price(Decimal(price)) for n, price in self.breaks}.items()))
        tariff = Tariff(breaks, self.min_quantity, self.pack_size, self.min_order_minor)
        offer = (as_price(Decimal(self.list_price_minor)), self.shipping_minor, self.delivery_days)
        return Listing(supplier, did, payee, url, self.item, self.currency, *offer, tariff)


def _written(price: Price) -> int | str:
    return str(price) if isinstance(price, Decimal) else price


def supplier_record(listings: Sequence[Listing], card: dict[str, Any], created_at: str) -> Record:
    """The record of one supplier's listings and A2A card. `created_at` is an RFC 3339 time."""
    if len({(one.supplier, one.did, one.payee, one.url) for one in listings}) != 1:
        raise InvalidRecord("A record needs listings that share one supplier, DID, payee and URL.")
    first = listings[0]
    annotations = {_DID: first.did, _PAYEE: first.payee}
    for number, listing in enumerate(listings, 1):
        annotations[f"{_ITEM}{number:05}"] = msgspec.json.encode(_Item.of(listing)).decode()
    a2a = {"card_schema_version": "v1.0.0", "card_data": card}
    record = {
        "schema_version": "1.1.0",
        "name": first.supplier,
        "version": card.get("version") or "1.0.0",
        "description": card.get("description") or f"The sales agent of {first.supplier}.",
        "authors": [first.supplier],
        "created_at": created_at,
        "skills": [{"name": name, "id": uid} for name, uid in _SKILLS.items()],
        "domains": [{"name": name, "id": uid} for name, uid in _DOMAINS.items()],
        "modules": [{"name": A2A_MODULE, "id": A2A_MODULE_ID, "data": a2a}],
        "annotations": annotations,
    }
    if first.url:
        record["locators"] = [{"type": "url", "urls": [first.url]}]
    listings_of(record)
    return record


def listings_of(record: Record) -> list[Listing]:
    """What a record sells: nothing, unless it is a supplier's. Raises `InvalidRecord`."""
    check_structure(record)
    annotations = record.get("annotations", {})
    items = _items(annotations)
    if not (items or _DID in annotations):
        return []
    if not (items and annotations.get(_DID) and annotations.get(_PAYEE)):
        raise InvalidRecord(
            f"A supplier's record needs the annotations `{_DID}`, `{_PAYEE}` and `{_ITEM}*`."
        )
    if not any(module["name"] == A2A_MODULE for module in record.get("modules", ())):
        raise InvalidRecord(f"A supplier's record needs its card in the module `{A2A_MODULE}`.")
    seller = (record["name"], annotations[_DID], annotations[_PAYEE], _agent_url(record))
    return [one.listing(*seller) for one in items]


def _items(annotations: dict[str, str]) -> list[_Item]:
    items: dict[tuple[str, str], _Item] = {}
    for key in sorted(key for key in annotations if key.startswith(_ITEM)):
        try:
            item = msgspec.json.decode(annotations[key], type=_Item)
        except JSON_ERRORS as error:
            raise InvalidRecord(f"Annotation {key!r} is not an item: {fault(error)}.") from error
        if items.setdefault((name_key(item.item), item.currency), item) is not item:
            raise InvalidRecord(f"{item.item!r} is listed twice in {item.currency}. Keep one.")
    return list(items.values())


def _agent_url(record: Record) -> str:
    for locator in record.get("locators", ()):
        if locator["type"] == "url":
            url = locator_urls(locator)[0]
            if not (url.lower().startswith(("http://", "https://")) and url.isprintable()):
                raise InvalidRecord(f"A supplier's URL must be http or https, unlike {url!r}.")
            return url
    return ""


def locator_urls(locator: dict[str, Any]) -> list[str]:
    """Before OASF 1.0, a locator had a single URL."""
    return locator.get("urls") or [locator["url"]]
