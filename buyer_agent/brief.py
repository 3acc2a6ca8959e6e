"""What a buyer's negotiator may know. The hard cap is not here: see `mandate`."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.bounds import BuyerBounds, valuation_of
from buyer_agent.mechanisms.haggling import Haggling
from buyer_agent.mechanisms.mechanism import Mechanism
from negotiation.journal import Request
from negotiation.reserve import TYPICAL_LIMIT, reserve_under
from negotiation.seat import Stance
from negotiation.text.voices import Persona
from negotiation.valuation import Priorities, Valuation, Worth, per_for, worths_of
from negotiation.view import OPENING_SHARE
from protocol.money import Price
from protocol.options import DELIVERY_DAYS
from protocol.seeds import draw_price
from protocol.terms import Enquiry, Line, Opening, Party, Terms, unpriced


class Brief(Struct, frozen=True, dict=True):
    """Each of the `lines` is at its reservation price. Any other price here is the first line's.

    `within_days` is how long there was until `need_by` when the purchase began.
    """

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
    po_number: str = ""
    need_by: str = ""
    within_days: int | None = None
    max_suppliers: int = 1
    max_share: Fraction = Fraction(1)
    # Whether to work out what each constraint cost, which a simulation has no use for.
    explains: bool = False
    persona: Persona = Persona()
    must_buy: bool = False

    @property
    def item(self) -> str:
        return self.lines[0].item

    @property
    def quantity(self) -> int:
        return self.lines[0].quantity

    @property
    def reservation_price_minor(self) -> Price:
        return self.lines[0].unit_price_minor

    @property
    def may_split(self) -> bool:
        return self.max_suppliers > 1

    @cached_property
    def by_item(self) -> dict[str, Line]:
        return {line.item: line for line in self.lines}

    @cached_property
    def wanted(self) -> tuple[Line, ...]:
        """The lines, with no prices."""
        return unpriced(self.lines)

    def is_whole(self, lines: Sequence[Line]) -> bool:
        """Whether these lines, which are a part of the order, are all of it."""
        return not self.may_split or (
            len(lines) == len(self.lines)
            and all(self.by_item[line.item].quantity == line.quantity for line in lines)
        )

    def is_late(self, days: int | None) -> bool:
        if days is None:
            return False
        if self.within_days is not None and days > self.within_days:
            return True
        own = self.priorities.get(DELIVERY_DAYS)
        return own is not None and str(days) not in worths_of(DELIVERY_DAYS, own, [str(days)], 100)

    def enquiry(
        self, id: str, buyer: Party, lines: tuple[Line, ...] = (), partial: bool = False
    ) -> Enquiry:
        """It names the lines, by default all, and the terms. It holds nothing of their worth."""
        terms = tuple(self.priorities)
        if self.within_days is not None and DELIVERY_DAYS not in terms:
            terms += (DELIVERY_DAYS,)
        wants = (self.destination, self.promotions, terms, self.po_number, self.need_by, partial)
        return Enquiry(id, buyer, lines or self.wanted, self.currency, self.rounds, *wants)

    def reservations(self, lines: Sequence[Line], first_minor: Price) -> list[Price]:
        """Each line's reservation price, given the one that the order's first line has drawn."""
        first, own = self.lines[0].item, self.by_item
        return [first_minor if n.item == first else own[n.item].unit_price_minor for n in lines]

    def most_minor(self, first_minor: Price, lines: Sequence[Line] = ()) -> Price:
        """The reservation for these lines, or for the whole order."""
        lines = lines or self.lines
        prices = self.reservations(lines, first_minor)
        return sum([price * line.quantity for price, line in zip(prices, lines, strict=True)])

    def drawn_minor(self, buyer_seed: int) -> Price:
        """The first line's reservation price in one purchase."""
        highest = self.lines[0].unit_price_minor
        return draw_reservation(self.lowest_reservation_minor, highest, buyer_seed)

    def bounds(self, opening: Opening) -> BuyerBounds | None:
        """None where an offer's worth is just its price."""
        listed = opening.list_terms
        own = [line.unit_price_minor for line in self.lines]
        own += filter(None, (self.target_price_minor, self.lowest_reservation_minor))
        per = per_for(listed.lines, own)
        if not (self.priorities or opening.negotiable) and len(self.lines) == per == 1:
            return None
        valuation = valuation_of(self._priorities(opening), listed, opening.negotiable, per)
        if self.within_days is not None and DELIVERY_DAYS in valuation.worths:
            days = valuation.worths[DELIVERY_DAYS].items()
            timely = {option: worth for option, worth in days if int(option) <= self.within_days}
            valuation = replace(valuation, worths=valuation.worths | {DELIVERY_DAYS: timely})
        return BuyerBounds(valuation, self.budget_minor)

    def stance(
        self,
        opening: Opening,
        bounds: BuyerBounds | None,
        lowest_list_minor: Price,
        seed: int,
        request: Request | None = None,
    ) -> Stance:
        """The limit is the worth at which the landed cost meets the reservation or the budget.

        `lowest_list_minor` is the least that any supplier on the shortlist lists these goods for.
        `request` is what a supplier that is asked again was asked.
        """
        listed, budget, drawn = opening.list_terms, self.budget_minor, self.drawn_minor(seed)
        per, quantity = bounds.valuation.per if bounds else 1, listed.quantity
        expected, room = (request.expected_minor, request.room_minor) if request else (None, None)

        def worth(landed_minor: Price) -> int:
            return max(int((landed_minor - listed.shipping_minor) * per) // quantity, 1)

        most = self.most_minor(drawn, listed.lines)
        # With many terms the budget bounds the total paid, which is not what the limit measures.
        limit = worth(most if budget is None or self.priorities else min(most, budget))
        if room:
            limit = min(limit, worth(expected - 1) + 1 if expected else worth(room))
        aims = [limit, *map(worth, self._aims_minor(listed, drawn, room))]
        if bounds is not None and budget is not None:
            aims.append(_affordable(bounds.valuation, budget))
        # A reserve under the limit would lose the deals that lie between the two.
        reserve = min(aims) if self.must_buy else reserve_under(min(aims), seed)
        if expected:
            # Its own earlier price is no secret, so the default negotiator holds out for just that.
            reserve = min(reserve, worth(expected))
        first = self._opening_minor(listed, lowest_list_minor, per)
        return Stance(
            first,
            limit,
            reserve,
            seed,
            budget,
            is_part=not self.is_whole(listed.lines),
            must_buy=self.must_buy,
            may_split=self.may_split,
        )

    def _opening_minor(self, listed: Terms, lowest_list_minor: Price, per: int) -> int:
        if not self.target_price_minor:
            return max(round(int(lowest_list_minor * per) // listed.quantity * OPENING_SHARE), 1)
        # Each line opens as far under its reservation price as the first does.
        highest = self.lines[0].unit_price_minor
        target = self.target_price_minor * per * self.most_minor(highest, listed.lines)
        return max(int(target // (highest * listed.quantity)), 1)

    def _aims_minor(self, listed: Terms, drawn_minor: Price, room_minor: int | None) -> list[int]:
        """Landed costs that the default negotiator bids up to, though it may accept more."""
        aims = [room_minor] if room_minor else []
        if len(listed.lines) > 1:
            aims.append(self._every_line_minor(listed, drawn_minor))
        if self.budget_minor and not room_minor and not self.is_whole(listed.lines):
            aims.append(int(self.budget_minor * self._share(listed.lines)))
        return aims

    def _every_line_minor(self, listed: Terms, drawn_minor: Price) -> int:
        """The landed cost at which one discount brings the last line down to its reservation.

        A cap is often just above each such price, and a bid over one would end the negotiation.
        """
        prices = zip(self.reservations(listed.lines, drawn_minor), listed.lines, strict=True)
        ratios = [
            Fraction(own) / Fraction(n.unit_price_minor) for own, n in prices if n.unit_price_minor
        ]
        return int(min(ratios) * Fraction(listed.goods_minor))

    def _share(self, lines: Sequence[Line]) -> Fraction:
        first = self.lines[0].unit_price_minor
        return Fraction(self.most_minor(first, lines)) / Fraction(self.most_minor(first))

    def _priorities(self, opening: Opening) -> Priorities:
        """An amount is what an option is worth for the whole order, so a part has its share."""
        priorities, lines = self.priorities, opening.list_terms.lines
        if priorities and not self.is_whole(lines):
            share = self._share(lines)
            priorities = {
                name: {o: Worth(int(w.amount_minor * share), w.share) for o, w in own.items()}
                for name, own in priorities.items()
            }
        if DELIVERY_DAYS in {term.name for term in opening.negotiable} - priorities.keys():
            return {**priorities, DELIVERY_DAYS: {str(self.within_days): Worth()}}
        return priorities


def draw_reservation(lowest_minor: Price | None, highest_minor: Price, buyer_seed: int) -> Price:
    if lowest_minor is None:
        return highest_minor
    return draw_price(lowest_minor, highest_minor, buyer_seed, "reservation")


def _affordable(valuation: Valuation, budget_minor: int) -> int:
    """A limit that the budget covers with any options. A bid cut to the budget would name it."""
    dearest = sum([max(own.values(), default=0) for own in valuation.worths.values()])
    room = (budget_minor - valuation.carriage_minor - dearest) * valuation.per
    return int(room // valuation.list_terms.quantity / TYPICAL_LIMIT)
