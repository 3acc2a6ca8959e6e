"""A desk's file. Its keys are the fields of `DeskPolicy`, with its defaults."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from negotiation.llm.settings import KIND, read_settings
from protocol.errors import InputError
from protocol.names import name_key
from scenarios.document import Unquoted, key_form, read_file
from scenarios.problems import quoted, refuse
from scenarios.quotes.book import ITEM_KEYS, as_of, book_reader, rates_reader
from scenarios.quotes.clauses import conditional_reader, contradictions
from scenarios.quotes.spreadsheet import Book
from scenarios.quotes.values import (
    BUNDLED,
    DESK_FILE,
    DISCOUNT,
    EMAIL,
    EXAMPLES,
    NAMES,
    PERCENT,
    STEP,
    filled,
)
from scenarios.reader import FileValue, Reader, many, read_all
from scenarios.references import read_kind
from scenarios.sections import DERIVED, Key, keys_of, mapping, section
from scenarios.values import CURRENCY, NAME, root_entry
from supplier_agents.quote_desk.desk import (
    PLACEHOLDERS,
    ContractClause,
    DeskPolicy,
    Guardrails,
    MarginBand,
    PastQuote,
    Specialist,
    Surcharge,
    Words,
)

EXAMPLE_DESK = BUNDLED / EXAMPLES[0] / DESK_FILE
MAX_DETAILS = 10

# What a file of `rates` is taken for when it does not say what they go by: a carrier's tariff.
_TARIFF = DeskPolicy(
    name="",
    words=Words("container", "rate"),
    details=("route", "commodity"),
    guardrails=Guardrails(max_quantity=500),
)
# A desk's own words become keys of requests, items, clauses and the console's form, beside these.
_TAKEN = {
    *ITEM_KEYS,
    *PLACEHOLDERS,
    *("price_minor", "cost_minor", "shipping_minor", "amount_minor", "under_minor", "breaks"),
    *("email", "lines", "quantity", "special_terms", "discount", "desk", "book", "rates"),
    *("name", "text", "keyword", "keywords", "items", "amount", "per", "under"),
    *("csrf", "revision", "reason", "more", "suppliers"),
}


def desk_file(state: Path) -> Path:
    """The state folder's own desk, or else the example."""
    return state / DESK_FILE if (state / DESK_FILE).exists() else EXAMPLE_DESK


def read_desk(path: Path) -> DeskPolicy:
    return _read(path, has_book=True)


def read_policy(path: Path | None) -> DeskPolicy:
    """A market supplier's desk, whose name and prices are its listing's."""
    return DeskPolicy(name="") if path is None else _read(path, has_book=False)


def _read(path: Path, has_book: bool) -> DeskPolicy:
    root = root_entry(read_file(path), path.parent)
    usual = _with_own_words(root)
    item, details = usual.words.item, usual.details
    caps = mapping(keys_of(Guardrails, _READERS))
    readers = _READERS | {
        "book": book_reader(item, details) if has_book else _UNREAD,
        "clauses": conditional_reader(ContractClause, item, details),
        "surcharges": conditional_reader(Surcharge, item, details),
        "guardrails": caps.then(lambda given, _: replace(usual.guardrails, **given)),
    }
    rates = Key("rates", rates_reader(details) if has_book else _UNREAD)
    keys = keys_of(DeskPolicy, readers) | {"rates": rates}
    reader = mapping(keys, required=["email"]) if has_book else mapping(keys, optional=["name"])
    given = reader.load(root)
    book = given.pop("book", None) or Book()
    items = (*given.pop("rates", ()), *book.items)
    if has_book and not items:
        raise InputError(f"{root.place}: there are no prices. Add 'book:', with a file or items.")
    desk, today = replace(usual, **given, notices=book.notices), date.today()
    desk = replace(desk, book=tuple(as_of(one, today, desk.valid_days) for one in items))
    if book.has_tax and not any(name_key(one.name) == "taxes" for one in desk.clauses):
        raise InputError(
            f"{root.at('book').place}: these prices include tax, and the standard clause says "
            "that a quote's do not. Give prices without tax, or your own clause named Taxes."
        )
    refuse(list(contradictions(desk, root)))
    return desk


def _with_own_words(root: FileValue) -> DeskPolicy:
    """A desk with only its `words` and `details`, on which the other keys depend."""
    has = root.node.key
    usual = _TARIFF if has("rates") and not has("details") else DeskPolicy(name="")
    for key in ("words", "details"):
        if has(key) and root.at(key).node.value is not None:
            usual = replace(usual, **{key: _READERS[key].load(root.at(key))})
    return usual


def _key(typed: str, _: FileValue) -> str:
    if not re.fullmatch(r"[^\W\d_]\w{0,39}", key := key_form(typed)):
        raise ValueError(f"{quoted(typed)} cannot be a key. Give a word or two, as in ship_to.")
    return key


def _free(key: str, _: FileValue) -> str:
    if key in _TAKEN:
        raise ValueError(f"{quoted(key)} has a meaning of its own. Choose another word.")
    return key


def _details(names: tuple[str, ...], entry: FileValue) -> tuple[str, ...]:
    keys = tuple(dict.fromkeys(_free(_key(name, entry), entry) for name in names))
    if len(keys) > MAX_DETAILS:
        raise ValueError(f"over the limit of {MAX_DETAILS} details.")
    return keys


def _read_band(entry: FileValue) -> MarginBand:
    if len(ends := entry.items()) != 2:
        raise ValueError("give two shares with a comma and a space between them: [18%, 35%].")
    low, high = read_all((PERCENT, end) for end in ends)
    if low > high:
        raise ValueError("the band runs backwards.")
    return MarginBand(low, high)


def _read_specialist(entry: FileValue) -> dict[str, Any] | None:
    """A model's options, or None for the coded specialist."""
    kind, options = read_kind(entry)
    if kind.casefold() == "coded" and not options:
        return None
    if kind.casefold() != KIND:
        raise ValueError("write coded, or {kind: llm, model: ...}.")
    try:
        read_settings(options)
    except InputError as error:
        raise ValueError(error) from error
    return options


def _models(given: dict[str, Any], _: FileValue) -> dict[str, Any]:
    return {name: given[name] for name in _SPECIALISTS if given.get(name) is not None}


def _payment_terms(entry: FileValue) -> list[FileValue]:
    """`2% 10, net 30` is one payment term, and `net 30, prepaid` is two."""
    if isinstance(typed := entry.node.value, Unquoted) and re.search("[,;]", typed):
        raise ValueError(
            f"{quoted(typed)} could be one term or several. Put several in brackets, as in "
            "[net 30, prepaid], or one in quotes."
        )
    return filled(entry)


_SPECIALISTS = {name: Key(name, Reader(_read_specialist)) for name in get_args(Specialist)}
_UNREAD = Reader(lambda _: ())
_ITEM_WORD = NAME.then(_key).then(lambda key, entry: key if key == "item" else _free(key, entry))
_READERS: dict[Any, Reader] = {
    Decimal: PERCENT,
    MarginBand: Reader(_read_band),
    "reprice_step": STEP,
    "email": EMAIL,
    "currency": CURRENCY,
    "words": section(Words, {"item": _ITEM_WORD}),
    "details": NAMES.then(_details),
    "notices": DERIVED,
    "history": many(section(PastQuote, {Decimal: DISCOUNT}), split=filled),
    "payment_terms": many(NAME, if_empty="give at least one payment term.", split=_payment_terms),
    "models": mapping(_SPECIALISTS).then(_models).typed_as("specialists"),
}
