"""What both sides of one negotiation know. A person's page is made from this, and not a `View`."""

from typing import Literal

from msgspec import Struct

from negotiation.text.describe import describe, describe_price
from negotiation.text.facts import Facts
from negotiation.view import Offer
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, SUPPLIER, Side
from protocol.terms import Opening, Terms

TableStage = Literal["bargaining", "agreed", "ordered", "stalled", "paid", "ended"]


class Table(Struct, frozen=True):
    """`side` is the person's. `offers` are both sides', oldest first, so the buyer's are even."""

    opening: Opening
    side: Side
    offers: tuple[Offer, ...] = ()
    stage: TableStage = "bargaining"

    @property
    def step(self) -> int:
        """Names a turn, so that a decision made for one is never played in another."""
        return len(self.offers)

    @property
    def round(self) -> int:
        return min(self.step // 2 + 1, self.opening.rounds)

    @property
    def closing(self) -> bool:
        return self.step == 2 * self.opening.rounds

    @property
    def is_last_round(self) -> bool:
        return self.round == self.opening.rounds

    @property
    def turn(self) -> Side | None:
        if self.stage != "bargaining" or any(offer.move is ACCEPT for offer in self.offers):
            return None
        return SUPPLIER if self.step % 2 else BUYER

    @property
    def agents_side(self) -> Side:
        return SUPPLIER if self.side is BUYER else BUYER

    def name(self, side: Side) -> str:
        return (self.opening.buyer if side is BUYER else self.opening.supplier).name

    def terms_of(self, side: Side) -> list[Terms]:
        return [offer.terms for offer in self.offers[side is SUPPLIER :: 2]]

    def last(self, side: Side) -> Terms | None:
        """A supplier stands at its list terms until it makes an offer."""
        if offered := self.terms_of(side):
            return offered[-1]
        return self.opening.list_terms if side is SUPPLIER else None

    def disputed(self) -> list[str]:
        """The names of what the two sides differ on, the price first."""
        bid, ask = self.last(BUYER), self.last(SUPPLIER)
        if bid is None or ask is None:
            return []
        names = [name for name, option in bid.options.items() if option != ask.option(name)]
        differs = bid.unit_price_minor != ask.unit_price_minor
        return ["price"] * differs + [name.replace("_", " ") for name in names]

    def spell(self, terms: Terms) -> str:
        opening = self.opening
        price = f"{format_money(terms.unit_price_minor, opening.currency)} each"
        total = f"{format_money(terms.total_minor, opening.currency)} for {terms.quantity:,}"
        if terms.lines[1:]:
            price, total = f"{price} for {opening.item}", describe_price(terms, opening.currency)
        others = describe(terms, (term.name for term in opening.negotiable))
        return f"{price} ({total})" + (f", {others}" if others else "")

    def facts(self) -> Facts:
        """The figures and names that a message between the two may repeat."""
        opening = self.opening
        stated = [opening.list_terms, *(offer.terms for offer in self.offers[-2:])]
        amounts = [a for terms in stated for a in (terms.unit_price_minor, terms.total_minor)]
        counts = (opening.list_terms.quantity, *(terms.delivery_days for terms in stated))
        names: tuple[str, ...] = (opening.item, opening.buyer.name, opening.supplier.name)
        names += tuple(term.name.replace("_", " ") for term in opening.negotiable)
        return Facts(tuple(amounts), counts, names, opening.currency, self.last(self.agents_side))
