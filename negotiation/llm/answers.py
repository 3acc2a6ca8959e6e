"""The forms that a model answers in. A server may ignore a schema, so each is checked here."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from string import ascii_uppercase
from typing import Any, Generic, TypeVar, cast

import msgspec
from msgspec import Struct, json
from msgspec.structs import replace

from negotiation.llm import many_terms
from negotiation.llm.briefing import NO_REASON, REASON_NAMES, legal_moves
from negotiation.llm.call import object_schema
from negotiation.text.writer import REASONS
from negotiation.view import Decision, Reason, View
from protocol.money import MAX_AMOUNT_MINOR, Price, minor_per_unit, price_of
from protocol.names import name_key
from protocol.rulebook import ACCEPT, BUYER, COUNTER, OFFER, Move
from protocol.terms import vary
from protocol.text import MAX_TEXT_CHARACTERS, clean

_T = TypeVar("_T")

# A server that enforces these keeps a small model from rambling until it is cut off.
_WHY_LENGTH, _TEXT_LENGTH = 120, 1000
_WHY = {"type": "string", "maxLength": _WHY_LENGTH}
_TEXT = {"type": "string", "maxLength": _TEXT_LENGTH}
_WHOLE_SENTENCES = re.compile(r".*(?:[.!?]['\")]?(?=\s)|[\u3002\uff01\uff1f])", re.DOTALL)


class Unusable(Exception):
    """What is wrong with an answer, in words for the model. It never quotes the answer."""


class Form(Struct, Generic[_T], frozen=True):
    schema: dict[str, Any]
    read: Callable[[str], _T]


class _Priced(Struct):
    move: str
    unit_price: Decimal | None = None
    terms: dict[str, str | int] | None = None
    reason: str = NO_REASON
    why: str = ""


class _Picked(Struct):
    choice: str
    reason: str = NO_REASON
    why: str = ""


class _Shortlisted(Struct):
    suppliers: list[str]


class _Chosen(Struct):
    supplier: str


class _Written(Struct):
    text: str


def price_form(view: View) -> Form[Decision]:
    """Any price is valid here, however unwise. Stopping it is the mandate's job."""
    legal = legal_moves(view)

    def read(text: str) -> Decision:
        answer = _decode(text, _Priced)
        move = Move(_among(answer.move, legal, "move"))
        price: Price | None = None
        terms = None
        if move in (OFFER, COUNTER):
            move, price = COUNTER, _worth(answer.unit_price, view)
            if view.valuation and (terms := _terms(answer.terms, view)) is not None:
                if view.lot:
                    options = view.valuation.list_terms.options | terms
                    price = view.valuation.terms_for(price, options).unit_price_minor
                else:
                    price = price_of(price, view.per)
        return Decision(move, price, "", _reason(answer.reason), _why(answer.why), terms)

    offer = {"terms": many_terms.schema(view)} if view.valuation else {}
    offer["unit_price"] = {"type": "number"}
    return Form(
        object_schema(why=_WHY, move=_enum(legal), **offer, reason=_enum(REASON_NAMES)), read
    )


def menu_form(view: View) -> Form[Decision]:
    menu = dict(zip(ascii_uppercase, view.menu, strict=False))

    def read(text: str) -> Decision:
        answer = _decode(text, _Picked)
        decision = menu[_among(answer.choice, list(menu), "choice")]
        return replace(decision, reason=_reason(answer.reason), why=_why(answer.why))

    return Form(object_schema(why=_WHY, choice=_enum(list(menu)), reason=_enum(REASON_NAMES)), read)


def menu_text(view: View) -> str:
    lines = []
    for letter, decision in zip(ascii_uppercase, view.menu, strict=False):
        move, price = decision.move, decision.unit_price_minor
        if move is ACCEPT:
            price = view.their_offers[-1].worth_minor
        elif move is COUNTER and OFFER in legal_moves(view):
            move = OFFER
        at = "" if price is None else f" at {view.money(int(price))}"
        if view.valuation and price is not None and decision.terms is not None:
            listed = view.valuation.list_terms
            terms = vary(listed, view.negotiable, price, cast(dict[str, str], decision.terms))
            equivalent = view.money(view.valuation.equivalent(terms))
            at = f" at {equivalent}{many_terms.in_brackets(terms, view)}"
        lines.append(f"{letter}. {move}{at}")
    return "\n".join(lines)


def shortlist_form(by_name: Mapping[str, _T], most: int) -> Form[list[_T]]:
    def read(text: str) -> list[_T]:
        return [_named(one, by_name) for one in _decode(text, _Shortlisted).suppliers]

    names = {"type": "array", "items": _enum(list(by_name)), "minItems": 1, "maxItems": most}
    return Form(object_schema(why=_WHY, suppliers=names), read)


def choice_form(by_name: Mapping[str, _T]) -> Form[_T]:
    def read(text: str) -> _T:
        return _named(_decode(text, _Chosen).supplier, by_name)

    return Form(object_schema(why=_WHY, supplier=_enum(list(by_name))), read)


def read_draft(text: str) -> str:
    """A message that ran into a limit, the server's or ours, ends at its last whole sentence."""
    draft = _decode(text, _Written).text
    if len(draft) == _TEXT_LENGTH or len(draft) > MAX_TEXT_CHARACTERS:
        if (whole := _WHOLE_SENTENCES.match(draft[:MAX_TEXT_CHARACTERS])) is None:
            raise Unusable('"text" must be a few short sentences.')
        draft = whole[0]
    if not clean(draft):
        raise Unusable('"text" must not be empty.')
    return draft.strip()


def _why(typed: str) -> str:
    """A note that the server cut short says so."""
    return clean(typed.rpartition(" ")[0] + " \u2026" if len(typed) == _WHY_LENGTH else typed)


def _enum(words: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(map(str, words))}


def _decode(text: str, shape: type[_T]) -> _T:
    try:
        return json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unusable("It must be one JSON object, with the fields asked for.") from error


def _among(typed: str, words: Sequence[str], field: str) -> str:
    for word in words:
        if word.lower() == typed.strip().lower():
            return word
    raise Unusable(f'"{field}" must be one of {", ".join(words)}.')


def _named(typed: str, by_name: Mapping[str, _T]) -> _T:
    """The names are the suppliers' own words, so the complaint does not repeat them."""
    for name in (typed, *by_name):
        if name in by_name and name_key(name) == name_key(typed):
            return by_name[name]
    raise Unusable("A supplier must be named exactly as it is listed.")


def _reason(typed: str) -> Reason:
    name = _among(typed, REASON_NAMES, "reason")
    return next(reason for reason in REASONS if (reason or NO_REASON) == name)


def _terms(typed: dict[str, str | int] | None, view: View) -> dict[str, str] | None:
    """With none, the price is an equivalent and the optimizer picks them."""
    if typed is None:
        return None
    options = {term.name: term.options for term in view.negotiable}
    if typed.keys() - options.keys():
        raise Unusable(f'"terms" may name only {", ".join(options)}.')
    for name, option in typed.items():
        if str(option) not in options[name]:
            raise Unusable(f'"{name}" must be one of the options that are listed for it.')
    return {name: str(option) for name, option in typed.items()}


def _worth(price: Decimal | None, view: View) -> int:
    """A lot's price is for all of it, and is rounded in the model's own favour."""
    units = view.quantity if view.lot else 1
    most = Decimal(MAX_AMOUNT_MINOR // view.quantity * units) / minor_per_unit(view.currency)
    steps = minor_per_unit(view.currency) * view.per
    places = len(str(steps)) - 1
    if not (price and price.is_finite() and 0 < price < most and round(price, places) == price):
        finest = "two" if places == 2 else places
        raise Unusable(
            f'"unit_price" must be a plausible price above 0, with at most {finest} decimals.'
        )
    rounding = floor if view.side is BUYER else ceil
    return max(rounding(Fraction(price) * steps / units), 1)


DRAFT_FORM = Form(object_schema(text=_TEXT), read_draft)
