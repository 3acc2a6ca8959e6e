"""What a negotiation is about: the parties, the order's lines, and the terms that can be traded."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from protocol.money import FINEST, MAX_AMOUNT_MINOR, Price, price_of, to_total
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION

PREPAID = "prepaid"

# In all of one ladder's terms together, since an order may have a thousand.
_MOST_LINES_KEPT = 5000


class Line(Struct, frozen=True, gc=False):
    """One item of an order. In an enquiry it has no price yet."""

    item: str
    quantity: int
    unit_price_minor: Price = 0


class Terms(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """The commercial content of an offer: the order's lines, and its options.

    Where people and negotiators name one price and one quantity, they mean the first line's.
    """

    lines: tuple[Line, ...]
    shipping_minor: int = 0
    delivery_days: int = 14
    payment_terms: str = PREPAID
    shipping_option: str = ""
    destination: str = ""
    promotions: tuple[str, ...] = ()
    # The user's own terms, as (name, option), sorted by name.
    custom: tuple[tuple[str, str], ...] = ()
    # The buyer's own reference, and its last day for delivery, as 2027-03-01.
    po_number: str = ""
    need_by: str = ""

    @property
    def unit_price_minor(self) -> Price:
        return self.lines[0].unit_price_minor

    @property
    def quantity(self) -> int:
        return self.lines[0].quantity

    @property
    def prices(self) -> list[Price]:
        return [line.unit_price_minor for line in self.lines]

    @property
    def goods_minor(self) -> Price:
        """What the lines come to, exactly."""
        goods: Price = 0
        for line in self.lines:
            goods += line.unit_price_minor * line.quantity
        return goods

    @property
    def total_minor(self) -> int:
        """The landed cost: all that the buyer pays. This is the one place where it is rounded."""
        total: Price = self.shipping_minor
        for line in self.lines:
            total += line.unit_price_minor * line.quantity
        return total if type(total) is int else to_total(total)

    @property
    def options(self) -> dict[str, str]:
        """Every term that has a name, with its option."""
        options = {PAYMENT_TERMS: self.payment_terms, DELIVERY_DAYS: str(self.delivery_days)}
        if self.shipping_option:
            options[SHIPPING_OPTION] = self.shipping_option
        options.update(self.custom)
        return options

    def option(self, name: str) -> str | None:
        return self.options.get(name)

    def with_options(self, options: Mapping[str, str]) -> "Terms":
        custom = self.options | dict(options)
        return replace(
            self,
            payment_terms=custom.pop(PAYMENT_TERMS),
            delivery_days=int(custom.pop(DELIVERY_DAYS)),
            shipping_option=custom.pop(SHIPPING_OPTION, ""),
            custom=tuple(sorted(custom.items())),
        )

    def lines_at(self, prices: Sequence[Price]) -> tuple[Line, ...]:
        """The same goods, each at a price of its own."""
        priced = zip(self.lines, prices, strict=True)
        return tuple([Line(line.item, line.quantity, price) for line, price in priced])

    def at_price(self, unit_price_minor: Price) -> "Terms":
        """One discount runs across an order, so the other lines move with the first."""
        first = self.lines[0]
        if len(self.lines) == 1:
            return replace(self, lines=(Line(first.item, first.quantity, unit_price_minor),))
        if unit_price_minor == first.unit_price_minor:
            return self
        return Ladder(self).at(unit_price_minor)


class Ladder(dict[Price, Terms | None]):
    """List terms by their price, or None where that is out of range.

    Most offers are one of these, so each is built and measured once, and then only looked up.
    """

    def __init__(self, list_terms: Terms) -> None:
        self._list_terms = list_terms

    def __missing__(self, price: Price) -> Terms | None:
        terms = self._build(price)
        rung = terms if price > 0 and terms.total_minor <= MAX_AMOUNT_MINOR else None
        if len(self) * len(terms.lines) >= _MOST_LINES_KEPT:
            if len(terms.lines) == 1:
                return rung
            # Few of a long order's prices fit, so it keeps those of the round in hand.
            self.clear()
        self[price] = rung
        return rung

    def at(self, price: Price) -> Terms:
        """The list terms at this price, in range or not."""
        return self[price] or self._build(price)

    def goods_at(self, price: Price) -> Price:
        """What the lines come to at this price, without building them."""
        per, further = self._further
        first = self._list_terms.lines[0]
        new, old = int(price * FINEST), int(first.unit_price_minor * FINEST)
        others = sum(
            [listed * new // old * step * quantity for _, quantity, listed, step in further]
        )
        return price * first.quantity + price_of(others, per)

    def steps_under(self, goods_minor: Price, per: int) -> int:
        """The highest price, in `per`ths of a cent, at which the goods come to at most this."""
        first = self._list_terms.lines[0]
        if len(self._list_terms.lines) == 1:
            return int(goods_minor * per) // first.quantity
        # But for rounding the goods are in proportion to the price, which leaves few steps to try.
        listed, rounding = self._listed_and_rounding
        goods, price = int(goods_minor * FINEST), int(first.unit_price_minor * FINEST)
        low, high = (one * price * per // (listed * FINEST) for one in (goods, goods + rounding))
        doubtful = range(low + 1, high + 1)
        return low + bisect_right(
            doubtful, goods_minor, key=lambda steps: self.goods_at(price_of(steps, per))
        )

    def _build(self, price: Price) -> Terms:
        terms = self._list_terms
        if len(terms.lines) == 1:
            return terms.at_price(price)
        (per, further), first = self._further, terms.lines[0]
        new, old = int(price * FINEST), int(first.unit_price_minor * FINEST)
        others = [
            Line(item, quantity, parts if per == 1 else price_of(parts, per))
            for item, quantity, listed, step in further
            for parts in [listed * new // old * step]
        ]
        return replace(terms, lines=(Line(first.item, first.quantity, price), *others))

    @cached_property
    def _further(self) -> tuple[int, list[tuple[str, int, int, int]]]:
        """The parts that a cent is cut into, and the other lines: each priced in its own steps,
        and with the parts in a step.

        A small price moves in parts of a cent, or the least discount would halve one at $0.02.
        """
        per = 1 if all(map(stays_whole, self._list_terms.prices[1:])) else FINEST
        return per, [
            (one.item, one.quantity, int(one.unit_price_minor * per) // step, step)
            for one in self._list_terms.lines[1:]
            for step in [per if stays_whole(one.unit_price_minor) else 1]
        ]

    @cached_property
    def _listed_and_rounding(self) -> tuple[int, int]:
        """The goods at list, and the most that rounding takes off them, in the finest parts."""
        per, further = self._further
        parts = sum([quantity * step for _, quantity, _, step in further])
        return int(self._list_terms.goods_minor * FINEST), parts * FINEST // per


def stays_whole(price_minor: Price) -> bool:
    """Whether a line among others moves in whole cents, which are then steps of 1% at most."""
    return type(price_minor) is int and price_minor >= 100


ladder_of = lru_cache(maxsize=16)(Ladder)


class Negotiable(Struct, frozen=True, gc=False, omit_defaults=True):
    """A term that the supplier will discuss. A shipping option has its full charge beside it."""

    name: str
    options: tuple[str, ...]
    shipping_minor: tuple[int, ...] = ()


def vary(
    list_terms: Terms, negotiable: Sequence[Negotiable], price: Price, options: Mapping[str, str]
) -> Terms:
    """The list terms at another price and with other options, and the shipping that follows."""
    terms = list_terms.at_price(price).with_options(options)
    for term in negotiable:
        if term.shipping_minor and terms.shipping_option in term.options:
            charge = term.shipping_minor[term.options.index(terms.shipping_option)]
            return replace(terms, shipping_minor=charge)
    return terms


class Party(Struct, frozen=True, gc=False):
    name: str
    did: str


class Enquiry(Struct, frozen=True, gc=False, omit_defaults=True):
    """A buyer's request to negotiate. Sent again with the same id, it opens nothing new.

    `terms` names those that the buyer will discuss. Any other stays as the supplier lists it.
    If it is `partial`, the supplier may answer with fewer of the lines, and less of each.
    """

    id: str
    buyer: Party
    lines: tuple[Line, ...]
    currency: str
    rounds: int
    destination: str = ""
    promotions: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    po_number: str = ""
    need_by: str = ""
    partial: bool = False


class Opening(Struct, frozen=True, gc=False, omit_defaults=True):
    """The supplier's answer to an enquiry: what stays fixed for the whole session.

    A supplier that `is_plain` speaks only words, and signs nothing: its acts are an interpreter's.
    """

    session_id: str
    created_at: int
    buyer: Party
    supplier: Party
    payee: str
    currency: str
    rounds: int
    list_terms: Terms
    negotiable: tuple[Negotiable, ...] = ()
    is_plain: bool = False

    @property
    def item(self) -> str:
        """The first line's, by which the order is known."""
        return self.list_terms.lines[0].item


def same_order(one: Terms, other: Terms) -> bool:
    """Whether both are for the same goods, in the same numbers, to the same place and date."""
    return _heading(one) == _heading(other) and unpriced(one.lines) == unpriced(other.lines)


def answers(listed: Terms, enquiry: Enquiry) -> bool:
    """Whether list terms are for the enquiry's order, or for a part of it where that will do."""
    # A supplier need not repeat the buyer's references, but it may not change them.
    if listed.destination != enquiry.destination or not (
        listed.po_number in ("", enquiry.po_number) and listed.need_by in ("", enquiry.need_by)
    ):
        return False
    if not enquiry.partial:
        return unpriced(listed.lines) == unpriced(enquiry.lines)
    asked = iter(enquiry.lines)
    return all(
        any(one.item == line.item and line.quantity <= one.quantity for one in asked)
        for line in listed.lines
    )


def unpriced(lines: Sequence[Line]) -> tuple[Line, ...]:
    return tuple([Line(line.item, line.quantity) for line in lines])


def remainder(order: Sequence[Line], deals: Iterable[Terms]) -> list[Line]:
    """What these parts of an order leave of each line, which is under zero if they exceed it."""
    left = {line.item: line.quantity for line in order}
    for terms in deals:
        for line in terms.lines:
            left[line.item] = left.get(line.item, 0) - line.quantity
    return [Line(item, quantity) for item, quantity in left.items()]


def _heading(terms: Terms) -> tuple[str, str, str]:
    return terms.destination, terms.po_number, terms.need_by
