"""The suppliers that a search found, each with what it lists of the order, best first."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.brief import Brief
from directory.listing import Listing
from protocol.money import MAX_AMOUNT_MINOR, Price
from protocol.names import name_key
from protocol.seeds import derive_seed
from protocol.terms import Line, Opening, stays_whole


class Seller(Struct, eq=False):
    """`contact` says who and where it is. `listings` are by the buyer's own word for each item."""

    contact: Listing
    listings: dict[str, Listing]

    def list_price_minor(self, line: Line) -> Price:
        listing = self.listings[line.item]
        return listing.tariff.price_minor(listing.list_price_minor, line.quantity)

    def can_fill(self, brief: Brief) -> tuple[Line, ...]:
        """As much of the order as its listings say that it sells, and can deliver in time."""
        lines = []
        for line in brief.lines:
            listing = self.listings.get(line.item)
            if listing and not brief.is_late(listing.delivery_days):
                lines.append(Line(line.item, listing.tariff.fit(line.quantity)))
        lines = [line for line in lines if line.quantity]
        least = max([self.listings[n.item].tariff.min_order_minor for n in lines], default=0)
        return () if least and self.goods_minor(lines) < least else tuple(lines)

    def obstacle(self, brief: Brief) -> str:
        """The cause for which its listings rule it out, if they do."""
        lines = self.can_fill(brief)
        if lines and (brief.may_split or lines == brief.wanted):
            return ""
        is_late = any(brief.is_late(one.delivery_days) for one in self.listings.values())
        return "too_slow" if is_late else "minimums"

    def goods_minor(self, lines: Iterable[Line]) -> Price:
        return sum([self.list_price_minor(line) * line.quantity for line in lines])

    def landed_minor(self, lines: Sequence[Line]) -> Price:
        return self.goods_minor(lines) + max([one.shipping_minor for one in self.listings.values()])


class Sellers:
    """`lowest_minor` has each item's lowest list price, where a solver or a long order needs it."""

    def __init__(self, listings: Iterable[Listing], brief: Brief, seed: int) -> None:
        self._brief, self._seed = brief, seed
        items, found = {name_key(line.item): line.item for line in brief.lines}, dict[str, Seller]()
        for listing in listings:
            if (seller := found.get(key := listing.did or listing.supplier)) is None:
                seller = found[key] = Seller(listing, {})
            seller.listings[items[name_key(listing.item)]] = listing
        self.all = list(found.values())
        self.lowest_minor = self._lowest() if len(items) > 1 or brief.may_split else {}
        if brief.may_split:
            self.all.sort(key=lambda n: (*self._promise(n), _draw(n, seed)))

    @cached_property
    def ranked(self) -> list[Seller]:
        """The order in which code asks them. The seed breaks ties, so that no name is favoured."""
        if self._brief.may_split:
            return self.all
        lines = self._brief.lines
        whole = [one for one in self.all if len(one.listings) == len(lines)]
        return sorted(whole, key=lambda n: (n.landed_minor(lines), _draw(n, self._seed)))

    def meet(self, listings: Iterable[Listing]) -> None:
        """Take the addresses of those that had none."""
        met = {one.supplier: one for one in listings if one.did}
        for seller in self.all:
            if not seller.contact.did:
                seller.contact = met.get(seller.contact.supplier, seller.contact)

    def price(self, opening: Opening) -> None:
        """A plain agent lists no price, so its first quote stands for one."""
        (line,) = (terms := opening.list_terms).lines
        for seller in self.all:
            if seller.contact.did == opening.supplier.did:
                seller.listings[line.item] = replace(
                    seller.contact,
                    list_price_minor=line.unit_price_minor,
                    shipping_minor=terms.shipping_minor,
                    delivery_days=terms.delivery_days,
                )
        if self._brief.may_split:
            self.lowest_minor = self._lowest()

    def led_well(self, lines: Sequence[Line]) -> tuple[Line, ...]:
        """The lines, in the order in which to haggle over them.

        One discount runs across them, in steps of a cent on the first. So the dearest leads in a
        part of an order, and in a whole one whose first line would make each step over 1%.
        """
        lowest = self.lowest_minor
        is_fine = Decimal in map(type, lowest.values())
        is_coarse = not (is_fine or stays_whole(lowest.get(lines[0].item, MAX_AMOUNT_MINOR)))
        if not (self._brief.may_split or is_coarse):
            return tuple(lines)
        return tuple(sorted(lines, key=lambda line: -lowest.get(line.item, 0)))

    def _lowest(self) -> dict[str, Price]:
        lowest: dict[str, Price] = {}
        for seller in self.all:
            for item in seller.listings:
                # A source that did not answer is listed at nothing, so that it is asked and named.
                if price := seller.list_price_minor(self._brief.by_item[item]):
                    lowest[item] = min(price, lowest.get(item, price))
        return lowest

    def _promise(self, seller: Seller) -> tuple[bool, float]:
        """First those that are the cheapest for a line. Then by what they cover, how cheaply."""
        lines = seller.can_fill(self._brief)
        if not lines or not (landed := seller.landed_minor(lines)):
            return not lines, -inf if lines else 0
        lowest = self.lowest_minor
        covered = float(sum([lowest.get(line.item, 0) * line.quantity for line in lines]))
        is_cheapest = any(seller.list_price_minor(line) == lowest.get(line.item) for line in lines)
        return not is_cheapest, -covered * covered / float(landed)


def _draw(seller: Seller, seed: int) -> int:
    return derive_seed(seed, "rank", seller.contact.supplier)
