"""From users' files to a desk and a request."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from negotiation.llm.settings import KIND, read_settings
from protocol.errors import InputError
from protocol.text import MAX_TEXT_CHARACTERS, clean
from scenarios.document import Node
from scenarios.problems import printable, quoted, refuse, suggest
from scenarios.quotes import values
from scenarios.quotes.desk import PolicyForm, load_desk
from scenarios.quotes.rfq import RfqForm, load_rfq
from scenarios.validation import locate
from scenarios.values import python_value
from supplier_agents.quote_desk.clauses import PLACEHOLDERS
from supplier_agents.quote_desk.desk import Desk
from supplier_agents.quote_desk.keywords import is_keyword
from supplier_agents.quote_desk.quote import Rfq
from supplier_agents.quote_desk.spelling import letters

DESK_FILE = "desk.yaml"
EXAMPLE_DESK = values.BUNDLED / DESK_FILE

_BANDS = ("target_margin", "safe_margin")


def desk_file(state: Path) -> Path:
    """The state folder's own desk, or else the example."""
    return state / DESK_FILE if (state / DESK_FILE).exists() else EXAMPLE_DESK


def read_desk(path: Path) -> Desk:
    return _desk_of(*load_desk(path))


def read_policy(path: Path | None) -> Desk:
    """A market supplier's desk, which has yet to be given a name and rates."""
    return Desk(name="", rates={}) if path is None else _desk_of(*load_desk(path, PolicyForm))


def rfq_of(form: RfqForm) -> Rfq:
    return msgspec.convert(_given(form), Rfq)


def read_correction(file: str, desk: Desk) -> Rfq:
    """A corrected request. A quote keeps its desk, so the file may not name another."""
    form, named = load_rfq(file)
    if named is not None and read_desk(named) != desk:
        raise InputError(
            f"{printable(file)} names {printable(str(named))}, which is not the desk that this "
            "quote began with. To use that desk, reject the quote and run `higgle quote` again. "
            "To keep the quote's own, remove the `desk` line."
        )
    return rfq_of(form)


def read_discount(
    typed: str, where: str, read: Callable[[str], Decimal] = values.read_discount
) -> Decimal:
    """`read` knows what a bare number means in the flag or the field that `where` names."""
    try:
        return read(typed)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error


def read_reason(typed: str) -> str:
    if len(reason := clean(typed, len(typed))) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The reason is over {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
    return reason


def _given(value: Any) -> Any:
    """A form as plain values, without the keys that were left out."""
    if isinstance(value, list):
        return [_given(one) for one in value]
    if hasattr(value, "model_fields_set"):
        return {key: _given(one) for key, one in value if one is not None}
    return value


def _desk_of(form: PolicyForm, root: Node) -> Desk:
    refuse(list(_contradictions(form, root)))
    fields = {"name": "", "rates": {}} | _given(form) | {"models": _models(form, root)}
    caps = fields["guardrails"]
    caps |= {key: {"low": caps[key][0], "high": caps[key][1]} for key in _BANDS if key in caps}
    return msgspec.convert(fields, Desk)


def _contradictions(form: PolicyForm, root: Node) -> Iterator[str]:
    rates = form.rates or {}
    yield from _alike(rates, locate(root, "rates"))
    for route, containers in rates.items():
        yield from _alike(containers, locate(root, "rates", route))
    known = {letters(name): name for containers in rates.values() for name in containers}
    for index, clause in enumerate(form.clauses):
        for name in re.findall(r"\{([^{}]*)\}", clause.text):
            if name not in PLACEHOLDERS:
                where = locate(root, "clauses", index, "text")
                yield f"{where}: {quoted(name)} cannot be filled in. {suggest(name, PLACEHOLDERS)}"
        for name in clause.commodities:
            if not is_keyword(name):
                where = locate(root, "clauses", index, "commodities")
                yield f"{where}: {quoted(name)} has no word in it. Name a cargo, as in battery."
        for name in clause.containers:
            if rates and letters(name) not in known:
                where = locate(root, "clauses", index, "containers")
                yield f"{where}: {quoted(name)} has no rate. {suggest(name, known.values())}"


def _alike(names: Iterable[str], where: str) -> Iterator[str]:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(letters(name), name)) != name:
            yield f"{where}: {quoted(first)} and {quoted(name)} are one name. Keep one."


def _models(form: PolicyForm, root: Node) -> dict[str, object]:
    models = {}
    for name, seat in form.specialists:
        if seat is None or (seat.kind.casefold() == "coded" and not seat.model_extra):
            continue
        where = locate(root, "specialists", name)
        if seat.kind.casefold() != KIND:
            raise InputError(f"{where}: write coded, or {{kind: llm, model: ...}}.")
        models[name] = options = python_value(seat.model_extra or {})
        try:
            read_settings(options)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    return models
