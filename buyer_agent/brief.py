"""What a buyer's negotiator may know. The hard cap is not here: see `mandate`."""

from msgspec import Struct

from buyer_agent.auction import Auction
from negotiation.stance import Stance
from negotiation.valuation import Priorities
from protocol.seeds import draw_between
from protocol.terms import Enquiry, LineItem, Party, Terms

# With no target price, the buyer opens at this share of the lowest list price.
_OPENING_SHARE = 0.6


class Brief(Struct, frozen=True):
    buyer: str
    item: str
    currency: str
    quantity: int
    rounds: int
    shortlist: int
    reservation_price_minor: int
    target_price_minor: int | None = None
    budget_minor: int | None = None
    lowest_reservation_minor: int | None = None
    auction: Auction | None = None
    hold_trust_cost: float = 0.0
    # None waits for ever for a supplier that answers "pending".
    wait_seconds: int | None = None
    # Whether it waits even once another supplier has agreed. A stranger could stall it that way.
    waits_for_all: bool = True
    priorities: Priorities = {}
    destination: str = ""
    promotions: tuple[str, ...] = ()
    # Each further line, at its reservation price.
    lines: tuple[LineItem, ...] = ()

    def enquiry(self, id: str, buyer: Party) -> Enquiry:
        """It names the lines and the terms, and holds nothing of what they are worth."""
        lines = tuple([LineItem(line.item, line.quantity) for line in self.lines])
        order = (self.item, self.quantity, self.currency, self.rounds, self.destination, lines)
        return Enquiry(id, buyer, *order, self.promotions, tuple(self.priorities))

    def most_minor(self, reservation_price_minor: int) -> int:
        """The reservation for the whole order."""
        further = sum([line.unit_price_minor * line.quantity for line in self.lines])
        return reservation_price_minor * self.quantity + further

    def stance(self, list_terms: Terms, lowest_list_price_minor: int, seed: int) -> Stance:
        """The limit is the unit price at which the landed cost meets the reservation or budget."""
        price = draw_reservation(self.lowest_reservation_minor, self.reservation_price_minor, seed)
        most = self.most_minor(price)
        target = self.target_price_minor
        if target and self.lines:
            # Each line opens as far under its reservation price as the main item does.
            highest = self.reservation_price_minor
            target = target * self.most_minor(highest) // (highest * self.quantity)
        # With many terms the budget bounds the total paid, which is not what the limit measures.
        if self.budget_minor is not None and not self.priorities:
            most = min(most, self.budget_minor)
        limit = max((most - list_terms.shipping_minor) // self.quantity, 1)
        opening = target or max(round(lowest_list_price_minor * _OPENING_SHARE), 1)
        return Stance(opening, limit, seed, self.budget_minor)


def draw_reservation(lowest_minor: int | None, highest_minor: int, buyer_seed: int) -> int:
    if lowest_minor is None:
        return highest_minor
    return draw_between(lowest_minor, highest_minor, buyer_seed, "reservation")
