"""Terms beyond price, and a supplier's policy, as users type them. See docs/terms.md."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, WithJsonSchema

from protocol.money import MAX_QUANTITY
from protocol.options import (
    DELIVERY_DAYS,
    MAX_LINES,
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
from scenarios.form_base import Form
from scenarios.problems import quoted, suggest
from scenarios.terms_schema import Option, Policy, Promotion
from scenarios.values import Item, Name, Price, count, read_amount, scalar

_OTHER_NAMES = {"payment": "payment_terms", "delivery": DELIVERY_DAYS, "shipping": SHIPPING_OPTION}
_NOT_TERMS = ("price", "unit_price", "discount", "quantity", "destination", "currency", "item")
_RANGE_KEYS = ("from", "to", "step", "value")
_OPTION_KEYS = ("value", "charge", "destinations")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def _read_percent(typed: object) -> Decimal:
    """The sign is required, since a bare 8 or 0.5 could be read two ways."""
    text = scalar(typed).strip()
    match = re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,6})?) ?%|0+", text)
    if match is None or (share := Decimal((match[1] or "0").replace(",", ".")) / 100) >= 1:
        raise ValueError(f"{quoted(text)} is not a percentage under 100%, such as 8% or 2.5%.")
    return share


def _read_truth(typed: object) -> bool:
    if (word := scalar(typed).strip().casefold()) not in _TRUTHS:
        raise ValueError(f"{quoted(word)} is not true or false.")
    return _TRUTHS[word]


def _read_value(typed: object, info: ValidationInfo) -> tuple[int, Decimal]:
    """An amount or a percentage, of either sign."""
    text = "0" if typed is None else scalar(typed).strip()
    sign = -1 if text.startswith(("-", "\u2212")) else 1
    text = text[1:].strip() if text.startswith(("-", "\u2212", "+")) else text
    if text.endswith("%"):
        return 0, sign * _read_percent(text)
    return sign * read_amount(text, info), Decimal(0)


def _keyed(typed: dict[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    for key in typed:
        if key_form(key) not in known:
            raise ValueError(f"unknown key {quoted(key)}. {suggest(key, known)}")
    return {key_form(key): value for key, value in typed.items()}


def one_or_many(typed: Any) -> Any:
    return typed if isinstance(typed, list) else [typed]


def _read_option(term: str, name: object, typed: object, info: ValidationInfo) -> Option:
    keys = _keyed(typed, _OPTION_KEYS) if isinstance(typed, dict) else {"value": typed}
    if keys.keys() - {"value"} and term != SHIPPING_OPTION:
        raise ValueError("only a supplier's shipping_option has a charge or destinations.")
    amount_minor, share = _read_value(keys.get("value"), info)
    places = one_or_many(keys.get("destinations") or [])
    return Option(
        name=option_form(scalar(name), term),
        amount_minor=amount_minor,
        share=share,
        charge_minor=read_amount(keys.get("charge") or "0", info),
        destinations=tuple(parse_text(scalar(one), limits.MAX_NAME_LENGTH) for one in places),
    )


def _read_range(term: str, keys: dict[str, Any], info: ValidationInfo) -> list[Option]:
    """Value runs in a straight line, from nothing at `from` to all of it at `to`."""
    typed = [keys.get("from"), keys.get("to"), keys.get("step") or keys.get("to")]
    numbers = [as_number(option_form(scalar(one or "none"), term)) for one in typed]
    first, last, stride = numbers
    if not (first and last and stride) or first[0] == last[0] or first[1] != last[1]:
        raise ValueError("give two different numbers of one kind, as in {from: 3%, to: 1%}.")
    span, unit = last[0] - first[0], first[1]
    places = min(0, *(int(number.as_tuple().exponent) for number in (first[0], last[0])))
    step = stride[0] if keys.get("step") else Decimal(1).scaleb(places)
    if not step or abs(span) / step >= MAX_OPTIONS:
        raise ValueError(f"give a step that makes at most {MAX_OPTIONS:,} options.")
    amount_minor, share = _read_value(keys.get("value"), info)
    ways = sorted({*(n * step for n in range(int(abs(span) / step) + 1)), abs(span)})
    return [
        Option(
            name=write_number(first[0] + way.copy_sign(span), unit),
            amount_minor=round(amount_minor * way / abs(span)),
            share=round(share * way / abs(span), 12),
        )
        for way in ways
    ]


def _read_options(term: str, typed: Any, info: ValidationInfo) -> tuple[Option, ...]:
    if not typed:
        raise ValueError("give an option, or several with their values, as in {net_30: 500}.")
    if not isinstance(typed, dict):
        options = [_read_option(term, name, None, info) for name in one_or_many(typed)]
    elif {"from", "to"} & set(map(key_form, typed)):
        options = _read_range(term, _keyed(typed, _RANGE_KEYS), info)
    else:
        options = [_read_option(term, name, value, info) for name, value in typed.items()]
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"over the limit of {MAX_OPTIONS:,} options.")
    if len({option.name for option in options}) < len(options):
        raise ValueError("an option is given twice, in two spellings. Keep one.")
    return tuple(options)


def _read_terms(typed: Any, info: ValidationInfo) -> dict[str, tuple[Option, ...]]:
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
            terms[name] = _read_options(name, options, info)
        except ValueError as error:
            raise ValueError(f"in {quoted(key)}, {error}") from error
    return terms


Percent = Annotated[Decimal, PlainValidator(_read_percent, json_schema_input_type=str | int)]
Code = Annotated[
    str, PlainValidator(lambda typed: option_form(scalar(typed)), json_schema_input_type=str)
]
_MANY = BeforeValidator(one_or_many, json_schema_input_type=str | list[str])
Codes = Annotated[list[Code], Field(max_length=MAX_TERMS), _MANY]
Quantity = Annotated[int, count(1, MAX_QUANTITY)]
TermsForm = Annotated[
    dict[str, tuple[Option, ...]], PlainValidator(_read_terms), WithJsonSchema({"type": "object"})
]


class PromotionForm(Form):
    """A reduction of the list price, for a buyer that names it."""

    discount: Percent = Field(description="What it takes off.")
    stacks: Annotated[bool, PlainValidator(_read_truth, json_schema_input_type=bool)] = Field(
        False, description="Whether it combines with others that stack."
    )


class PolicyForm(Form):
    """The limits within which a supplier's agent may make offers."""

    min_margin: Percent = Field(Decimal(0), description="The least margin, on net value.")
    max_discount: Percent | None = Field(None, description="The most that the agent gives alone.")
    max_discount_with_approval: Percent | None = Field(
        None, description="The most that it gives with a person's approval."
    )
    destinations: Annotated[list[Name], _MANY] = Field(
        [], description="Where it delivers; anywhere if left out."
    )
    promotions: dict[Code, PromotionForm] = Field({}, description="Each promotion, by its code.")

    def checked(self) -> Policy:
        promotions = {code: Promotion(**dict(one)) for code, one in self.promotions.items()}
        return Policy(**dict(self) | {"promotions": promotions})


class BuyerLineForm(Form):
    """A further item in the same order."""

    item: Item = Field(description="What to buy.")
    quantity: Quantity = Field(description="How many.")
    reservation_price: Price = Field(description="Per unit; adds to the order's reservation.")
    hard_cap: Price = Field(description="Per unit; adds to the order's cap.")


class SupplierLineForm(Form):
    """An item that may be ordered with the main one."""

    item: Item = Field(description="What it sells.")
    list_price: Price = Field(description="Per unit; public.")
    cost: Price = Field(description="Per unit; private.")
    stock: Annotated[int, count(0, MAX_QUANTITY)] | None = Field(
        None, description="Units in stock; unlimited if left out."
    )
    quantity_breaks: dict[Quantity, Price] = Field({}, description="List prices for large orders.")


class BuyerTermsForm(Form):
    terms: TermsForm = Field({}, description="The options that it takes, and what each is worth.")
    destination: Name | None = Field(None, description="Where the order goes.")
    promotions: Codes = Field([], description="The promotions that it claims.")
    lines: Annotated[list[BuyerLineForm], Field(max_length=MAX_LINES)] = Field(
        [], description="Further items in the same order."
    )


class SupplierTermsForm(Form):
    terms: TermsForm = Field({}, description="The options that it allows, and what each costs it.")
    policy: PolicyForm | None = Field(None, description="Margin, ceilings, places and promotions.")
    quantity_breaks: dict[Quantity, Price] = Field(
        {}, description="The list price from each quantity up."
    )
    lines: Annotated[list[SupplierLineForm], Field(max_length=MAX_LINES)] = Field(
        [], description="Further items that may be in the same order."
    )
