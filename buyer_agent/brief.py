"""What a buyer's negotiator may know. The hard cap is not here: see `mandate`."""

from msgspec import Struct

from buyer_agent.bounds import BuyerBounds, valuation_of
from buyer_agent.mechanisms.haggling import Haggling
from buyer_agent.mechanisms.mechanism import Mechanism
from negotiation.reserve import TYPICAL_LIMIT, reserve_under
from negotiation.seat import Stance
from negotiation.valuation import Priorities, Valuation, per_for
from protocol.money import Price
from protocol.seeds import draw_price
from protocol.terms import Enquiry, Line, Opening, Party

# With no target price, the buyer opens at this share of the lowest list price.
_OPENING_SHARE = 0.6


class Brief(Struct, frozen=True):
    """Each of the `lines` is at its reservation price. Any other price here is the first line's."""

    buyer: str
    lines: tuple[Line, ...]
    currency: str
    rounds: int
    shortlist: int
    target_price_minor: Price | None = None
    budget_minor: int | None = None
    # With this, each purchase draws its reservation price from here up to the line's.
    lowest_reservation_minor: Price | None = None
    mechanism: Mechanism = Haggling()
    hold_trust_cost: float = 0.0
    # None waits for ever for a supplier that answers "pending".
    wait_seconds: int | None = None
    # Whether it waits even once another supplier has agreed. A stranger could stall it that way.
    waits_for_all: bool = True
    priorities: Priorities = {}
    destination: str = ""
    promotions: tuple[str, ...] = ()

    @property
    def item(self) -> str:
        return self.lines[0].item

    @property
    def quantity(self) -> int:
        return self.lines[0].quantity

    @property
    def reservation_price_minor(self) -> Price:
        return self.lines[0].unit_price_minor

    def enquiry(self, id: str, buyer: Party) -> Enquiry:
        """It names the lines and the terms, and holds nothing of what they are worth."""
        lines = tuple([Line(line.item, line.quantity) for line in self.lines])
        wants = (self.destination, self.promotions, tuple(self.priorities))
        return Enquiry(id, buyer, lines, self.currency, self.rounds, *wants)

    def most_minor(self, reservation_minor: Price) -> Price:
        """The reservation for the whole order."""
        further = sum([line.unit_price_minor * line.quantity for line in self.lines[1:]])
        return reservation_minor * self.quantity + further

    def bounds(self, opening: Opening) -> BuyerBounds | None:
        """None where an offer's worth is just its price."""
        own = [line.unit_price_minor for line in self.lines]
        own += filter(None, (self.target_price_minor, self.lowest_reservation_minor))
        per = per_for(opening.list_terms.lines, own)
        if not self.priorities and len(self.lines) == per == 1:
            return None
        valuation = valuation_of(self.priorities, opening.list_terms, opening.negotiable, per)
        return BuyerBounds(valuation, self.budget_minor)

    def stance(
        self, opening: Opening, bounds: BuyerBounds | None, lowest_list_minor: Price, seed: int
    ) -> Stance:
        """The limit is the worth at which the landed cost meets the reservation or the budget.

        `lowest_list_minor` is the least that any supplier on the shortlist lists the goods for.
        """
        highest, budget = self.reservation_price_minor, self.budget_minor
        most = self.most_minor(draw_reservation(self.lowest_reservation_minor, highest, seed))
        per, quantity = bounds.valuation.per if bounds else 1, self.quantity
        # With many terms the budget bounds the total paid, which is not what the limit measures.
        if budget is not None and not self.priorities:
            most = min(most, budget)
        limit = max(int((most - opening.list_terms.shipping_minor) * per) // quantity, 1)
        if self.target_price_minor:
            # Each line opens as far under its reservation price as the first does.
            target = self.target_price_minor * per * self.most_minor(highest)
            first = max(int(target // (highest * quantity)), 1)
        else:
            first = max(round(int(lowest_list_minor * per) // quantity * _OPENING_SHARE), 1)
        within = limit
        if bounds is not None and budget is not None:
            within = min(limit, _affordable(bounds.valuation, budget))
        return Stance(first, limit, reserve_under(within, seed), seed, budget)


def draw_reservation(lowest_minor: Price | None, highest_minor: Price, buyer_seed: int) -> Price:
    if lowest_minor is None:
        return highest_minor
    return draw_price(lowest_minor, highest_minor, buyer_seed, "reservation")


def _affordable(valuation: Valuation, budget_minor: int) -> int:
    """A limit that the budget covers with any options. A bid cut to the budget would name it."""
    dearest = sum([max(own.values(), default=0) for own in valuation.worths.values()])
    room = (budget_minor - valuation.carriage_minor - dearest) * valuation.per
    return int(room // valuation.list_terms.quantity / TYPICAL_LIMIT)
