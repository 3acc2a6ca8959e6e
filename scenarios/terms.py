"""Terms beyond price: their options, and what each is worth. See docs/terms.md."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

from negotiation.valuation import Priorities, Worth
from protocol.options import (
    DELIVERY_DAYS,
    MAX_OPTIONS,
    MAX_TERMS,
    SHIPPING_OPTION,
    as_number,
    option_form,
    write_number,
)
from scenarios.document import key_form
from scenarios.reader import FileValue, Reader, read_all, scalar, table
from scenarios.sections import DERIVED, FileSection, Key, keys_of, mapping
from scenarios.values import read_amount, read_percent

_OTHER_NAMES = {"payment": "payment_terms", "delivery": DELIVERY_DAYS, "shipping": SHIPPING_OPTION}
_NOT_TERMS = ("price", "unit_price", "discount", "quantity", "destination", "currency", "item")


class OptionSpec(FileSection):
    """Its worth to a buyer or its cost to a supplier: an amount, or a share of the list value."""

    name: str
    amount_minor: int = 0
    share: Decimal = Decimal(0)
    charge_minor: int = 0
    destinations: tuple[str, ...] = ()


def priorities_of(terms: Mapping[str, Sequence[OptionSpec]]) -> Priorities:
    return {
        name: {one.name: Worth(one.amount_minor, Fraction(one.share)) for one in options}
        for name, options in terms.items()
    }


def _read_terms(entry: FileValue) -> dict[str, tuple[OptionSpec, ...]]:
    typed = entry.node.value
    if not isinstance(typed, dict) or len(typed) > MAX_TERMS:
        raise ValueError(f"name up to {MAX_TERMS} terms here, as in 'payment_terms: net_30'.")
    terms: dict[str, tuple[OptionSpec, ...]] = table(scalar(_term), Reader(_read_options)).read(
        entry
    )
    if len(terms) < len(typed):
        raise ValueError("a term is given twice, under two names. Keep one.")
    return terms


def _term(key: str) -> str:
    name = option_form(_OTHER_NAMES.get(key_form(key), key_form(key)))
    if name in _NOT_TERMS:
        raise ValueError("this has a key of its own, outside 'terms'.")
    return name


def _read_options(entry: FileValue) -> tuple[OptionSpec, ...]:
    """One option, a list of them, each with its value, or a range."""
    term, typed = _term(str(entry.path[-1])), entry.node.value
    if not typed:
        raise ValueError("give an option, or several with their values, as in {net_30: 500}.")
    if not isinstance(typed, dict):
        options = [OptionSpec(name=option_form(one.text, term)) for one in entry.items()]
    elif {"from", "to"} & set(map(key_form, typed)):
        options = _spread(term, _RANGE.read(entry))
    else:
        option = Reader(partial(_read_option, term))
        options = read_all((option, entry.below(node, name)) for name, node in typed.items())
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"over the limit of {MAX_OPTIONS:,} options.")
    if len({option.name for option in options}) < len(options):
        raise ValueError("an option is given twice, in two spellings. Keep one.")
    return tuple(options)


def _read_option(term: str, entry: FileValue) -> OptionSpec:
    name = option_form(entry.path[-1], term)
    if not isinstance(entry.node.value, dict):
        return OptionSpec(name=name, **_read_worth(entry))
    given = _OPTION.read(entry)
    worth = given.pop("value", {})
    if given and term != SHIPPING_OPTION:
        raise ValueError("only a supplier's shipping_option has a charge or destinations.")
    return OptionSpec(name=name, **worth, **given)


def _read_worth(entry: FileValue) -> dict[str, Any]:
    """An amount or a percentage, of either sign, as the field of an `OptionSpec`."""
    text = "0" if entry.node.value is None else entry.text.strip()
    sign = -1 if text.startswith(("-", "\u2212")) else 1
    text = text[1:].strip() if text.startswith(("-", "\u2212", "+")) else text
    if text.endswith("%"):
        return {"share": sign * read_percent(text)}
    return {"amount_minor": sign * read_amount(text, entry)}


def _spread(term: str, keys: dict[str, Any]) -> list[OptionSpec]:
    """Value runs in a straight line, from nothing at `from` to all of it at `to`."""
    typed = [keys.get("from"), keys.get("to"), keys.get("step") or keys.get("to")]
    numbers = [as_number(option_form(one or "none", term)) for one in typed]
    first, last, stride = numbers
    if not (first and last and stride) or first[0] == last[0] or first[1] != last[1]:
        raise ValueError("give two different numbers of one kind, as in {from: 3%, to: 1%}.")
    span, unit = last[0] - first[0], first[1]
    places = min(0, *(int(number.as_tuple().exponent) for number in (first[0], last[0])))
    step = stride[0] if keys.get("step") else Decimal(1).scaleb(places)
    if not step or abs(span) / step >= MAX_OPTIONS:
        raise ValueError(f"give a step that makes at most {MAX_OPTIONS:,} options.")
    whole = OptionSpec(name="", **keys.get("value", {}))
    ways = sorted({*(n * step for n in range(int(abs(span) / step) + 1)), abs(span)})
    return [
        OptionSpec(
            name=write_number(first[0] + way.copy_sign(span), unit),
            amount_minor=round(whole.amount_minor * way / abs(span)),
            share=round(whole.share * way / abs(span), 12),
        )
        for way in ways
    ]


_VALUE = {"value": Key("value", Reader(_read_worth))}
_RANGE = mapping({name: Key(name, scalar(str)) for name in ("from", "to", "step")} | _VALUE)
_NOT_TYPED = dict.fromkeys(["name", "amount_minor", "share"], DERIVED)
_OPTION = mapping(_VALUE | keys_of(OptionSpec, _NOT_TYPED))

TermOptions = Annotated[
    dict[str, tuple[OptionSpec, ...]], Reader(_read_terms, lambda: {"type": "object"})
]
