"""A plain offer's terms as the supplier's own, and the supplier's as a plain offer's.

The total is what the buyer pays in all, shipping included. The supplier signs nothing that it did
not read: an offer with any other clause is bargained with, and is never accepted as it stands.
"""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import replace

from protocol import a2cn
from protocol.a2cn import Amount, Message, in_use, parse
from protocol.currencies import is_currency
from protocol.errors import PeerError
from protocol.money import FINEST, MAX_QUANTITY, minor_per_unit, price_of
from protocol.options import DELIVERY_DAYS, MAX_LINES, PAYMENT_TERMS
from protocol.terms import (
    PREPAID,
    Enquiry,
    Opening,
    Terms,
    ladder_of,
    stays_whole,
    unpriced,
    vary,
)
from protocol.text import clean
from protocol.transports.rest.plain.goods import Wanted, wanted

_NET = "net_"
_ONE_BY_ONE = frozenset({"each", "ea", "unit", "units", "piece", "pieces", "pc", "pcs"})
_UNIT_FIELDS = ("unit", "unit_of_measure")
_READ = frozenset({"total_value", "currency", "basis", "line_items", DELIVERY_DAYS})
# A line's id and internal part number are the buyer's own labels, and ask nothing of the supplier.
_READ_IN_LINE = frozenset(
    {"description", "quantity", "unit_price_minor", "total_minor", "id", "internal_part_number"}
)


class _Item(Struct):
    unit_price_minor: int
    total_minor: int
    description: Annotated[str, Meta(max_length=1000)] = ""
    quantity: Annotated[int, Meta(ge=0, le=MAX_QUANTITY)] | None = None


class _Payment(Struct):
    net_days: int | None = None


class _Delivery(Struct):
    delivery_location: Annotated[str, Meta(max_length=1000)] = ""


class _Terms(Struct):
    total_value: Amount
    line_items: Annotated[tuple[_Item, ...], Meta(max_length=MAX_LINES)] = ()
    delivery_days: int | None = None
    payment_terms: _Payment | None = None
    delivery_terms: _Delivery | None = None

    @property
    def payment(self) -> str:
        days = self.payment_terms.net_days if self.payment_terms else None
        return "" if days is None else f"{_NET}{days}" if days else PREPAID

    def goods(self, subject: str, items: Mapping[str, str]) -> Wanted:
        return wanted(subject, [(one.description, one.quantity) for one in self.line_items], items)


class Reading(Struct, frozen=True):
    """`is_whole` says that a sale on these terms fulfils the offer as it was signed."""

    terms: Terms
    is_whole: bool


def check_basis(fields: Message) -> None:
    if fields.get("basis", "net") not in ("net", "gross"):
        raise PeerError("bad_basis")


def check_money(terms: Message, currency: str, basis: str) -> None:
    """Raise `PeerError` for an offer's first fault, in the order that A2CN gives."""
    check_basis(terms)
    if terms.get("currency") != currency or terms.get("basis", "") != basis:
        raise PeerError("invalid_terms", "The offer changes the session's currency or basis.")
    if not is_currency(currency) or minor_per_unit(currency) != 100:
        raise PeerError("bad_currency")
    lines = terms.get("line_items", [])
    try:
        convert(lines, list[_Item])
    except ValidationError as error:
        raise PeerError("bad_line", str(error)) from error
    if any(line.keys() & {"unit_price", "total"} for line in lines):
        raise PeerError("bad_line")
    parse(terms, _Terms)


def read_order(blank: Enquiry, terms: Message, subject: str, items: Mapping[str, str]) -> Enquiry:
    """The enquiry, with the goods and the place of a first offer, and the terms that it raises."""
    offer = parse(terms, _Terms)
    raised = {PAYMENT_TERMS: offer.payment, DELIVERY_DAYS: offer.delivery_days}
    return replace(
        blank,
        lines=offer.goods(subject, items).lines,
        destination=clean(offer.delivery_terms.delivery_location) if offer.delivery_terms else "",
        terms=tuple(in_use(raised)),
    )


def read_offer(opening: Opening, terms: Message, subject: str, items: Mapping[str, str]) -> Reading:
    """The session's order, at the offer's price and on those of its options that are open."""
    offer, listed = parse(terms, _Terms), opening.list_terms
    try:
        goods = offer.goods(subject, items)
    except PeerError:
        goods = Wanted((), False)
    asked = vary(listed, opening.negotiable, listed.unit_price_minor, _options(opening, offer))
    if goods.is_exact and goods.lines == unpriced(listed.lines):
        priced = _at_total(listed, asked, offer)
        if priced is not None and _is_all_said(opening, priced, offer, terms):
            return Reading(priced, True)
    return Reading(_near(listed, asked, offer, goods), False)


def write_terms(opening: Opening, terms: Terms, basis: str) -> Message:
    """What A2CN has no field for goes in `custom_terms`, under a prefix."""
    written = a2cn.write_terms(opening, terms)
    custom, payment = written["custom_terms"], terms.payment_terms
    days = "0" if payment == PREPAID else payment.removeprefix(_NET)
    if is_net := days != payment and days.isdecimal():
        del custom[PAYMENT_TERMS]
    custom.pop("destination", None)
    optional = {
        "basis": basis,
        PAYMENT_TERMS: is_net and {"net_days": int(days)},
        "delivery_terms": in_use({"delivery_location": terms.destination}),
    }
    return (
        written
        | in_use(optional)
        | {
            # It is the most that delivery takes, and A2CN's least is a day.
            DELIVERY_DAYS: max(terms.delivery_days, 1),
            "custom_terms": {f"higgle.{name}": value for name, value in custom.items()},
        }
    )


def _options(opening: Opening, offer: _Terms) -> dict[str, str]:
    offered = {term.name: term.options for term in opening.negotiable}
    options = {}
    if offer.payment in offered.get(PAYMENT_TERMS, ()):
        options[PAYMENT_TERMS] = offer.payment
    latest = offer.delivery_days
    if latest is not None and latest < opening.list_terms.delivery_days:
        in_time = [days for days in offered.get(DELIVERY_DAYS, ()) if int(days) <= latest]
        options |= in_use({DELIVERY_DAYS: max(in_time, key=int, default="")})
    return options


def _at_total(listed: Terms, asked: Terms, offer: _Terms) -> Terms | None:
    """Prices that come to the offer's total exactly: its own, or else one discount on the list."""
    prices = [one.unit_price_minor for one in offer.line_items]
    goods = offer.total_value - asked.shipping_minor
    candidates = [_within(listed, asked, goods, FINEST)]
    if prices and min(prices) > 0:
        candidates.insert(0, replace(asked, lines=listed.lines_at(prices)))
    return next((one for one in candidates if one.total_minor == offer.total_value), None)


def _near(listed: Terms, asked: Terms, offer: _Terms, goods: Wanted) -> Terms:
    """A price for an offer that was not wholly read. A misreading must not cost more than list."""
    per = 1 if stays_whole(listed.unit_price_minor) else FINEST
    goods_minor = offer.total_value - asked.shipping_minor
    if [line.item for line in goods.lines] == [line.item for line in listed.lines]:
        # The session's quantities are fixed, so an offer for others is read by the unit.
        theirs = zip(goods.lines, listed.lines, strict=True)
        at_list = sum([line.quantity * own.unit_price_minor for line, own in theirs])
        goods_minor = int(goods_minor * listed.goods_minor // at_list)
    if goods_minor >= listed.goods_minor:
        return asked
    return _within(listed, asked, goods_minor, per)


def _within(listed: Terms, asked: Terms, goods_minor: int, per: int) -> Terms:
    ladder = ladder_of(listed)
    steps = max(ladder.steps_under(max(goods_minor, 0), per), 1)
    return replace(asked, lines=ladder.at(price_of(steps, per)).lines)


def _is_all_said(opening: Opening, read: Terms, offer: _Terms, terms: Message) -> bool:
    """Whether the offer's figures add up, and it asks for nothing that our reading lacks."""
    ours, lines = write_terms(opening, read, ""), offer.line_items
    totals = (offer.total_value, offer.total_value - read.shipping_minor)
    adds_up = (
        not lines
        or lines == parse(ours, _Terms).line_items
        or (
            sum([one.total_minor for one in lines]) in totals
            and all(
                0 < one.total_minor == one.unit_price_minor * own.quantity
                for one, own in zip(lines, read.lines, strict=True)
            )
        )
    )
    in_time = offer.delivery_days is None or offer.delivery_days >= read.delivery_days
    return (
        adds_up
        and in_time
        and all(_is_read(name, value, ours) for name, value in terms.items() if name not in _READ)
        and all(
            name in _READ_IN_LINE or _is_read(name, value, {})
            for line in terms.get("line_items", ())
            for name, value in line.items()
        )
    )


def _is_read(name: str, value: Any, ours: Message) -> bool:
    """Whether a further field says nothing, or nothing but what the supplier would say itself."""
    if name in _UNIT_FIELDS:
        return isinstance(value, str) and value.lower() in _ONE_BY_ONE
    if isinstance(value, dict) and name in (PAYMENT_TERMS, "delivery_terms", "custom_terms"):
        own = ours.get(name, {})
        return all(key in own and own[key] == one for key, one in value.items())
    return value in (None, {})
