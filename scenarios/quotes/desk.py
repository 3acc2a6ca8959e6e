"""A desk's file. Its keys are the fields of `DeskPolicy`, with its defaults."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from negotiation.llm.settings import KIND, read_settings
from protocol.errors import InputError
from scenarios.consistency import repeats
from scenarios.document import Unquoted, read_file
from scenarios.problems import quoted, refuse, suggest
from scenarios.quotes.values import BUNDLED, DISCOUNT, EMAIL, PERCENT, STEP, filled
from scenarios.reader import FileValue, Reader, many, read_all, table
from scenarios.references import read_kind
from scenarios.sections import Key, keys_of, mapping, section
from scenarios.values import CURRENCY, NAME, TOTAL, root_entry, text
from supplier_agents.quote_desk.desk import (
    PLACEHOLDERS,
    ContractClause,
    DeskPolicy,
    MarginBand,
    PastQuote,
    Specialist,
)
from supplier_agents.quote_desk.keywords import is_keyword
from supplier_agents.quote_desk.spelling import letters

DESK_FILE = "desk.yaml"
EXAMPLE_DESK = BUNDLED / DESK_FILE
MAX_CLAUSES = 200


def desk_file(state: Path) -> Path:
    """The state folder's own desk, or else the example."""
    return state / DESK_FILE if (state / DESK_FILE).exists() else EXAMPLE_DESK


def read_desk(path: Path) -> DeskPolicy:
    routes = table(NAME, _RATES, "give at least one route.")
    return _read(
        path, mapping(keys_of(DeskPolicy, _READERS | {"rates": routes}), required=["email"])
    )


def read_policy(path: Path | None) -> DeskPolicy:
    """A market supplier's desk, which has yet to be given a name and rates."""
    if path is None:
        return DeskPolicy(name="", rates={})
    return _read(path, mapping(keys_of(DeskPolicy, _READERS), optional=["name", "rates"]))


def _read(path: Path, reader: Reader) -> DeskPolicy:
    root = root_entry(read_file(path), path.parent)
    desk = DeskPolicy(**{"name": "", "rates": {}} | reader.load(root))
    refuse(list(_contradictions(desk, root)))
    return desk


def _contradictions(desk: DeskPolicy, root: FileValue) -> Iterator[str]:
    yield from _alike(desk.rates, root.at("rates").place)
    for route, containers in desk.rates.items():
        yield from _alike(containers, root.at("rates", route).place)
    for index, _ in repeats(clause.name for clause in desk.clauses):
        name = quoted(desk.clauses[index].name)
        yield f"{root.at('clauses', index).place}: two clauses are called {name}. Rename one."
    known = {letters(name): name for containers in desk.rates.values() for name in containers}
    for index, clause in enumerate(desk.clauses):
        for name in re.findall(r"\{([^{}]*)\}", clause.text):
            if name not in PLACEHOLDERS:
                where = root.at("clauses", index, "text").place
                yield f"{where}: {quoted(name)} cannot be filled in. {suggest(name, PLACEHOLDERS)}"
        for name in clause.commodities:
            if not is_keyword(name):
                where = root.at("clauses", index, "commodities").place
                yield f"{where}: {quoted(name)} has no word in it. Name a cargo, as in battery."
        for name in clause.containers:
            if known and letters(name) not in known:
                where = root.at("clauses", index, "containers").place
                yield f"{where}: {quoted(name)} has no rate. {suggest(name, known.values())}"


def _alike(names: Iterable[str], where: str) -> Iterator[str]:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(letters(name), name)) != name:
            yield f"{where}: {quoted(first)} and {quoted(name)} are one name. Keep one."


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


def _keywords(entry: FileValue) -> list[FileValue]:
    """`battery, paint` is two keywords, with or without its brackets."""
    return [part for one in filled(entry) for part in one.cut(",;") if part.text.strip()]


def _payment_terms(entry: FileValue) -> list[FileValue]:
    """`2% 10, net 30` is one payment term, and `net 30, prepaid` is two."""
    if isinstance(typed := entry.node.value, Unquoted) and re.search("[,;]", typed):
        raise ValueError(
            f"{quoted(typed)} could be one term or several. Put several in brackets, as in "
            "[net 30, prepaid], or one in quotes."
        )
    return filled(entry)


_SPECIALISTS = {name: Key(name, Reader(_read_specialist)) for name in get_args(Specialist)}
_RATES = table(NAME, TOTAL, "give at least one container type, with its rate.")
_CLAUSE = section(
    ContractClause, {"text": text(4000), tuple[str, ...]: many(NAME, split=_keywords)}
)
_READERS = {
    Decimal: PERCENT,
    MarginBand: Reader(_read_band),
    "reprice_step": STEP,
    "email": EMAIL,
    "currency": CURRENCY,
    "rates": table(NAME, _RATES),
    "history": many(section(PastQuote, {Decimal: DISCOUNT}), split=filled),
    "payment_terms": many(NAME, if_empty="give at least one payment term.", split=_payment_terms),
    "clauses": many(_CLAUSE, MAX_CLAUSES, split=filled),
    "models": mapping(_SPECIALISTS).then(_models).typed_as("specialists"),
}
