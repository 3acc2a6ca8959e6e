"""What a negotiation is about: the parties, the item, and the terms that can be traded."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION

PREPAID = "prepaid"


class LineItem(Struct, frozen=True, gc=False):
    """A further item in the same order. In an enquiry it has no price yet."""

    item: str
    quantity: int
    unit_price_minor: int = 0


class Terms(Struct, frozen=True, gc=False, omit_defaults=True):
    """The commercial content of an offer. The price and the quantity are the main item's.

    Stored digests cover the first five fields always, and the rest only where they are used. A
    default that comes from a factory is never omitted, which is why three of them do.
    """

    unit_price_minor: int
    quantity: int
    shipping_minor: int = field(default_factory=lambda: 0)
    delivery_days: int = field(default_factory=lambda: 14)
    payment_terms: str = field(default_factory=lambda: PREPAID)
    shipping_option: str = ""
    destination: str = ""
    lines: tuple[LineItem, ...] = ()
    promotions: tuple[str, ...] = ()
    # The user's own terms, as (name, option), sorted by name.
    custom: tuple[tuple[str, str], ...] = ()

    @property
    def total_minor(self) -> int:
        """The landed cost: all that the buyer pays."""
        if self.lines:
            return self.goods_minor + self.shipping_minor
        return self.unit_price_minor * self.quantity + self.shipping_minor

    @property
    def goods_minor(self) -> int:
        further = sum(line.unit_price_minor * line.quantity for line in self.lines)
        return self.unit_price_minor * self.quantity + further

    @property
    def has_details(self) -> bool:
        details = self.lines or self.custom or self.destination or self.promotions
        return bool(details or self.shipping_option)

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

    def at_price(self, unit_price_minor: int) -> "Terms":
        """One discount runs across an order, so further lines move in proportion."""
        if not self.lines:
            return replace(self, unit_price_minor=unit_price_minor)
        now, before = unit_price_minor, self.unit_price_minor
        lines = tuple(
            LineItem(line.item, line.quantity, line.unit_price_minor * now // before)
            for line in self.lines
        )
        return replace(self, unit_price_minor=now, lines=lines)


class Negotiable(Struct, frozen=True, gc=False, omit_defaults=True):
    """A term that the supplier will discuss. A shipping option has its full charge beside it."""

    name: str
    options: tuple[str, ...]
    shipping_minor: tuple[int, ...] = ()


def vary(
    list_terms: Terms, negotiable: Sequence[Negotiable], price: int, options: Mapping[str, str]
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
    """

    id: str
    buyer: Party
    item: str
    quantity: int
    currency: str
    rounds: int
    destination: str = ""
    lines: tuple[LineItem, ...] = ()
    promotions: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


class Opening(Struct, frozen=True, gc=False, omit_defaults=True):
    """The supplier's answer to an enquiry: what stays fixed for the whole session."""

    session_id: str
    created_at: int
    buyer: Party
    supplier: Party
    payee: str
    item: str
    currency: str
    rounds: int
    list_terms: Terms
    negotiable: tuple[Negotiable, ...] = ()


def same_order(one: Terms | Enquiry, other: Terms | Enquiry) -> bool:
    """Whether both are for the same goods, in the same numbers, to the same place."""
    return (
        one.quantity == other.quantity
        and one.destination == other.destination
        and (one.lines == other.lines or _unpriced(one.lines) == _unpriced(other.lines))
    )


def _unpriced(lines: Sequence[LineItem]) -> list[tuple[str, int]]:
    return [(line.item, line.quantity) for line in lines]
