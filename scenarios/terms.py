"""Terms beyond price, and a supplier's policy. See docs/terms.md."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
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
from scenarios import limits
from scenarios.amounts import parse_text
from scenarios.document import key_form
from scenarios.problems import quoted, suggest
from scenarios.reader import Entry, Reader, single
from scenarios.sections import Settings
from scenarios.values import CODE, read_amount, read_percent
from supplier_agents import policy as engine

_OTHER_NAMES = {"payment": "payment_terms", "delivery": DELIVERY_DAYS, "shipping": SHIPPING_OPTION}
_NOT_TERMS = ("price", "unit_price", "discount", "quantity", "destination", "currency", "item")
_RANGE_KEYS = ("from", "to", "step", "value")
_OPTION_KEYS = ("value", "charge", "destinations")


class Option(Settings):
    """Its worth to a buyer or its cost to a supplier: an amount, or a share of the list value."""

    name: str
    amount_minor: int = 0
    share: Decimal = Decimal(0)
    charge_minor: int = 0
    destinations: tuple[str, ...] = ()


class Promotion(Settings):
    """A reduction of the list price, for a buyer that names it."""

    discount: Decimal
    """What it takes off."""
    stacks: bool = False
    """Whether it combines with others that stack."""


class Policy(Settings):
    """The limits within which a supplier's agent may make offers."""

    min_margin: Decimal = Decimal(0)
    """The least margin, on net value."""
    max_discount: Decimal | None = None
    """The most that the agent gives alone."""
    max_discount_with_approval: Decimal | None = None
    """The most that it gives with a person's approval."""
    destinations: tuple[str, ...] = ()
    """Where it delivers; anywhere if left out."""
    promotions: dict[Annotated[str, CODE], Promotion] = {}
    """Each promotion, by its code."""


def priorities_of(terms: Mapping[str, Sequence[Option]]) -> Priorities:
    return {
        name: {one.name: Worth(one.amount_minor, Fraction(one.share)) for one in options}
        for name, options in terms.items()
    }


def policy_of(
    limits: Policy,
    terms: Mapping[str, Sequence[Option]],
    breaks: tuple[tuple[int, int], ...],
    lines: tuple[engine.Product, ...],
) -> engine.Policy:
    given: dict[str, Any] = {
        name: Fraction(value) if isinstance(value, Decimal) else value
        for name, value in limits
        if value is not None
    }
    given["promotions"] = {
        code: engine.Promotion(Fraction(one.discount), one.stacks)
        for code, one in limits.promotions.items()
    }
    ways = terms.get(SHIPPING_OPTION, ())
    shipping = {one.name: engine.Shipping(one.charge_minor, one.destinations) for one in ways}
    return engine.Policy(priorities_of(terms), shipping, breaks=breaks, lines=lines, **given)


def _read_value(typed: object, currency: str) -> tuple[int, Decimal]:
    """An amount or a percentage, of either sign."""
    text = "0" if typed is None else single(typed).strip()
    sign = -1 if text.startswith(("-", "\u2212")) else 1
    text = text[1:].strip() if text.startswith(("-", "\u2212", "+")) else text
    if text.endswith("%"):
        return 0, sign * read_percent(text)
    return sign * read_amount(text, currency), Decimal(0)


def _keyed(typed: dict[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    for key in typed:
        if key_form(key) not in known:
            raise ValueError(f"unknown key {quoted(key)}. {suggest(key, known)}")
    return {key_form(key): value for key, value in typed.items()}


def _listed(typed: Any) -> Any:
    return typed if isinstance(typed, list) else [typed]


def _read_option(term: str, name: object, typed: object, currency: str) -> Option:
    keys = _keyed(typed, _OPTION_KEYS) if isinstance(typed, dict) else {"value": typed}
    if keys.keys() - {"value"} and term != SHIPPING_OPTION:
        raise ValueError("only a supplier's shipping_option has a charge or destinations.")
    amount_minor, share = _read_value(keys.get("value"), currency)
    places = _listed(keys.get("destinations") or [])
    return Option(
        name=option_form(single(name), term),
        amount_minor=amount_minor,
        share=share,
        charge_minor=read_amount(single(keys.get("charge") or "0"), currency),
        destinations=tuple(parse_text(single(one), limits.MAX_NAME_LENGTH) for one in places),
    )


def _read_range(term: str, keys: dict[str, Any], currency: str) -> list[Option]:
    """Value runs in a straight line, from nothing at `from` to all of it at `to`."""
    typed = [keys.get("from"), keys.get("to"), keys.get("step") or keys.get("to")]
    numbers = [as_number(option_form(single(one or "none"), term)) for one in typed]
    first, last, stride = numbers
    if not (first and last and stride) or first[0] == last[0] or first[1] != last[1]:
        raise ValueError("give two different numbers of one kind, as in {from: 3%, to: 1%}.")
    span, unit = last[0] - first[0], first[1]
    places = min(0, *(int(number.as_tuple().exponent) for number in (first[0], last[0])))
    step = stride[0] if keys.get("step") else Decimal(1).scaleb(places)
    if not step or abs(span) / step >= MAX_OPTIONS:
        raise ValueError(f"give a step that makes at most {MAX_OPTIONS:,} options.")
    amount_minor, share = _read_value(keys.get("value"), currency)
    ways = sorted({*(n * step for n in range(int(abs(span) / step) + 1)), abs(span)})
    return [
        Option(
            name=write_number(first[0] + way.copy_sign(span), unit),
            amount_minor=round(amount_minor * way / abs(span)),
            share=round(share * way / abs(span), 12),
        )
        for way in ways
    ]


def _read_options(term: str, typed: Any, currency: str) -> tuple[Option, ...]:
    if not typed:
        raise ValueError("give an option, or several with their values, as in {net_30: 500}.")
    if not isinstance(typed, dict):
        options = [_read_option(term, name, None, currency) for name in _listed(typed)]
    elif {"from", "to"} & set(map(key_form, typed)):
        options = _read_range(term, _keyed(typed, _RANGE_KEYS), currency)
    else:
        options = [_read_option(term, name, value, currency) for name, value in typed.items()]
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"over the limit of {MAX_OPTIONS:,} options.")
    if len({option.name for option in options}) < len(options):
        raise ValueError("an option is given twice, in two spellings. Keep one.")
    return tuple(options)


def _read_terms(entry: Entry) -> dict[str, tuple[Option, ...]]:
    typed, currency = entry.node.plain(), entry.currency
    if not isinstance(typed, dict) or len(typed) > MAX_TERMS:
        raise ValueError(f"name up to {MAX_TERMS} terms here, as in 'payment_terms: net_30'.")
    terms = {}
    for key, options in typed.items():
        try:
            name = option_form(_OTHER_NAMES.get(key_form(key), key_form(key)))
            if name in _NOT_TERMS:
                raise ValueError("this has a key of its own, outside 'terms'.")
            if name in terms:
                raise ValueError("this term is given twice. Keep one.")
            terms[name] = _read_options(name, options, currency)
        except ValueError as error:
            raise ValueError(f"in {quoted(key)}, {error}") from error
    return terms


TermOptions = Annotated[
    dict[str, tuple[Option, ...]], Reader(_read_terms, lambda: {"type": "object"})
]
