"""What each supplier would probably charge for any part of the order, from what it has asked.

An estimate binds nobody. It only says whom to ask again, and for what. It goes by listings, asks
and reservation prices, and takes a veto as it takes any other end to a negotiation.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.allocation.problem import Lot, Problem, Quote
from buyer_agent.allocation.solver import solve_in_time
from buyer_agent.brief import Brief
from buyer_agent.negotiation import Negotiation
from buyer_agent.sellers import Seller, Sellers
from negotiation.journal import NO_AWARD, SUPERSEDED, Request
from protocol.money import Price, scaled
from protocol.terms import Line

# The ways to end that leave a supplier worth asking for other lines.
_NO_FAULT = frozenset({"deadline", "walked_away", "supplier_left", "hard_cap", "budget"})
# Of a long ranking, the award is chosen among so many.
_MOST_QUOTES = 200
# Where no award keeps every line to its reservation price, an excess counts this many times.
_EXCESS_WEIGHT = 10
_FINEST = Decimal("0.0001")


class _Known(Struct):
    """Of one supplier: its last ask over its listing's price, by item and in all, and its stock.

    `failed` has the negotiations that came to nothing, by their items. `barred` items are not asked
    for again, and nothing is of a supplier that `is_out`.
    """

    ratios: dict[str, Fraction] = {}
    ratio: Fraction | None = None
    stock: dict[str, int] = {}
    further_shipping_minor: int = 0
    failed: dict[frozenset[str], Negotiation] = {}
    barred: set[str] = set()
    is_out: bool = False


class Estimates:
    """`asked` has every negotiation, in order, and `declined` the cause of each refusal, by DID."""

    def __init__(
        self,
        brief: Brief,
        first_minor: Price,
        sellers: Sellers,
        asked: Mapping[Negotiation, Request | None],
        declined: Mapping[str, str],
    ) -> None:
        prices = brief.reservations(brief.lines, first_minor)
        self.order = {
            n.item: replace(n, unit_price_minor=p) for n, p in zip(brief.lines, prices, strict=True)
        }
        self._brief = brief
        self._sellers = sellers
        self._known: defaultdict[Seller, _Known] = defaultdict(_Known)
        by_did = {one.contact.did: one for one in sellers.all if one.contact.did}
        own: defaultdict[Seller, list[Negotiation]] = defaultdict(list)
        for one, request in asked.items():
            if (seller := by_did.get(one.listing.did)) is not None:
                own[seller].append(one)
                self._learn(seller, one, request)
        for seller, negotiations in own.items():
            self._note_failures(self._known[seller], negotiations)
        for did in declined.keys() & by_did.keys():
            known = self._known[by_did[did]]
            known.is_out = True
            if declined[did] == "out_of_stock" and brief.may_split and by_did[did] not in own:
                known.stock = dict.fromkeys(by_did[did].listings, 0)
        # The solver's messages name suppliers, and two strangers may share a name.
        self.named: dict[str, Seller] = {}
        for seller in sellers.all:
            name, did = seller.contact.supplier, seller.contact.did
            self.named[f"{name} ({did})" if name in self.named else name] = seller
        self.names = {one.contact.did: name for name, one in self.named.items()}

    def seller(self, did: str) -> Seller | None:
        return self.named.get(self.names.get(did, ""))

    def favourites(self) -> list[Seller]:
        """Those that would share the order, if the estimates were right."""
        demand = tuple(self.order.values())
        best = solve_in_time(self.problem(demand, self.quotes(demand)))
        return [self.named[part.supplier] for part in best.parts] if best else []

    def problem(self, demand: tuple[Line, ...], quotes: Iterable[Quote] = ()) -> Problem:
        """A share of the order is counted at the lowest list prices, which no haggling moves."""
        brief, lowest = self._brief, self._sellers.lowest_minor
        return Problem(
            demand,
            tuple(quotes),
            max_suppliers=brief.max_suppliers,
            max_share=brief.max_share,
            weights_minor=tuple([lowest.get(line.item, 1) for line in demand]),
            whole_minor=sum([lowest.get(line.item, 1) * line.quantity for line in brief.lines]),
        )

    def quotes(
        self, demand: Sequence[Line], without: Collection[str] = (), *, lenient: bool = False
    ) -> list[Quote]:
        """Of those that are still worth asking, but for these DIDs.

        If `lenient`, a price over the reservation is made dearer, for use where it is not barred.
        """
        left = (
            (name, seller)
            for name, seller in self.named.items()
            if seller.contact.did not in without and not self._known[seller].is_out
        )
        quotes = (self._quote(name, one, self._known[one], demand, lenient) for name, one in left)
        return list(islice((one for one in quotes if one.lots), _MOST_QUOTES))

    def all_quotes(self, demand: Sequence[Line], unasked: Fraction = Fraction(1)) -> list[Quote]:
        """Of everyone, whatever became of them. Those never asked are at this share of list."""
        ranked = dict.fromkeys([*self._sellers.ranked[:_MOST_QUOTES], *self._known])
        ranked.update(dict.fromkeys(self._sellers.all[:_MOST_QUOTES]))
        named = [(name, seller) for name, seller in self.named.items() if seller in ranked]
        quotes = []
        for name, seller in named:
            known = self._known[seller]
            known = replace(known, ratio=known.ratio or unasked, barred=set())
            quotes.append(self._quote(name, seller, known, demand))
        return quotes

    def has_failed(self, seller: Seller, lines: Sequence[Line]) -> bool:
        """Whether these very items have come to nothing with it."""
        return frozenset([line.item for line in lines]) in self._known[seller].failed

    def bar_the_worst(self, seller: Seller, lines: Sequence[Line]) -> None:
        """Of items that have failed, leave the furthest over its reservation out of its quote."""
        known = self._known[seller]
        excesses = dict(self._excesses(known.failed[frozenset([line.item for line in lines])]))
        worst = max(excesses.values())
        # With every line within its reservation, no one line is to blame.
        known.barred |= {item for item, over in excesses.items() if over == worst or worst <= 1}

    def _learn(self, seller: Seller, one: Negotiation, request: Request | None) -> None:
        known, ask = self._known[seller], one.ask
        lines = [line for line in ask.lines if line.item in seller.listings]
        if not lines or not (listed_minor := seller.goods_minor(lines)) or not ask.goods_minor:
            return
        # What its terms are worth to the buyer counts as a further discount.
        net = one.seat.cost_minor() if one.seat.their_offers else ask.total_minor
        kept = Fraction(net - ask.shipping_minor) / Fraction(ask.goods_minor)
        kept = max(kept, Fraction(1, 100)) if one.seat.valuation else Fraction(1)
        for line in lines:
            price = Fraction(line.unit_price_minor) * kept
            known.ratios[line.item] = price / Fraction(seller.list_price_minor(line))
        known.ratio = Fraction(ask.goods_minor) * kept / Fraction(listed_minor)
        shipping = max([seller.listings[line.item].shipping_minor for line in lines])
        known.further_shipping_minor = max(ask.shipping_minor - shipping, 0)
        offered = {line.item: line.quantity for line in ask.lines}
        for line in request.lines if request else ():
            if offered.get(line.item, 0) < line.quantity:
                known.stock[line.item] = offered.get(line.item, 0)
        for line in lines if one.is_binding else ():
            if (stock := known.stock.get(line.item, seller.listings[line.item].stock)) is not None:
                known.stock[line.item] = max(stock - line.quantity, 0)

    def _note_failures(self, known: _Known, own: list[Negotiation]) -> None:
        has_offer = any(one.is_agreed and not one.is_binding for one in own)
        # Of two negotiations over the same items, the later one speaks for both.
        for items, one in {frozenset([n.item for n in one.ask.lines]): one for one in own}.items():
            # It may have left only because its earlier offer still stands.
            if (
                not one.is_over
                or one.cause in (SUPERSEDED, NO_AWARD)
                or (one.cause == "supplier_left" and has_offer)
            ):
                continue
            known.failed[items] = one
            known.is_out |= one.cause not in _NO_FAULT
            # A first quote is for all that it carries, and it may do better on some of that.
            if one is not own[0] and one.seat.their_offers and one.seat.their_offers[-1].firm:
                known.barred |= {item for item, over in self._excesses(one) if over > 1}

    def _excesses(self, one: Negotiation) -> Iterator[tuple[str, Fraction]]:
        """Each item, with its last landed price over its reservation price."""
        ask = one.ask
        landed = Fraction(ask.total_minor) / Fraction(ask.goods_minor)
        for line in ask.lines:
            own = Fraction(self.order[line.item].unit_price_minor)
            yield line.item, Fraction(line.unit_price_minor) * landed / own

    def _quote(
        self,
        name: str,
        seller: Seller,
        known: _Known,
        demand: Sequence[Line],
        lenient: bool = False,
    ) -> Quote:
        lots, highest = [], Fraction(0)
        for place, line in enumerate(demand):
            listing = seller.listings.get(line.item)
            if listing is None or not listing.list_price_minor or line.item in known.barred:
                continue
            tariff, ratio, prices = listing.tariff, known.ratios.get(line.item, known.ratio), []
            for least in tariff.tiers:
                price = listed = tariff.price_minor(listing.list_price_minor, least)
                if ratio is not None:
                    price = max(scaled(Decimal(listed), ratio), _FINEST)
                if lenient and price > line.unit_price_minor:
                    price += (price - line.unit_price_minor) * _EXCESS_WEIGHT
                prices.append((least, price))
                highest = max(highest, Fraction(price) / Fraction(listed))
            shipping = listing.shipping_minor + known.further_shipping_minor
            is_late = self._brief.is_late(listing.delivery_days)
            stock = known.stock.get(line.item, listing.stock)
            lots.append(
                Lot(
                    place,
                    tuple(prices),
                    stock,
                    tariff.pack_size,
                    shipping,
                    tariff.min_order_minor,
                    is_late,
                )
            )
        # A minimum is at list prices. Scaled by the least discount, it is sure to be met.
        return Quote(
            name,
            tuple(
                [
                    replace(n, min_order_minor=ceil(Fraction(n.min_order_minor) * highest))
                    for n in lots
                ]
            ),
        )
