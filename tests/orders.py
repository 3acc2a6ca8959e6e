"""Orders of several lines from several suppliers, in the test world."""

from collections import Counter
from fractions import Fraction
from random import Random

from msgspec.structs import replace

from higgle.world import world
from negotiation.journal import Moved
from negotiation.strategies.adaptive import Adaptive
from protocol.tariff import Tariff
from protocol.terms import Line
from supplier_agents.policy import Product
from tests.world import ITEM, NO_LIMIT, Tap, World

ITEMS = (ITEM, "Hooks", "Twine", "Tape", "Labels", "Boxes", "Straps", "Tags")


def product(item, price, cost=None, *, stock=None, shipping=0, days=14, **tariff):
    """With no `cost`, it has nothing to give."""
    return Product(item, "USD", price, cost or price, stock, shipping, days, None, Tariff(**tariff))


class Market(World):
    def stock(self, name, *products, negotiator=Adaptive, tap=Tap, **shop):
        supplier = world.World.add_supplier(self, name, products, negotiator, **shop)
        self.taps[supplier.party.did] = tap(supplier)
        return self.taps[supplier.party.did]

    def order(self, *lines, negotiator=Adaptive, max_suppliers=2, **limits):
        """Each line is an item, a quantity, a reservation price and perhaps a cap."""
        wanted = [Line(*line[:3]) for line in lines]
        caps = [line[3] if line[3:] else NO_LIMIT for line in lines]
        limits = {"target": None, "rounds": 4, "max_suppliers": max_suppliers} | limits
        errand = self.purchase(negotiator, **limits)
        buyer = errand.buyer
        capped = [replace(one, unit_price_minor=cap) for one, cap in zip(wanted, caps, strict=True)]
        errand.buyer = replace(
            buyer,
            brief=replace(buyer.brief, lines=tuple(wanted)),
            mandate=replace(buyer.mandate, caps=tuple(capped)),
        )
        return errand

    def split(self, *lines, **limits):
        return self.carry_on(self.order(*lines, **limits))

    def bound(self):
        """The terms that bind the buyer, as the suppliers' own journals have them."""
        found = []
        for session_id in self.log(self.last).sessions:
            acts = [one.act for one in self.journal.read(session_id) if isinstance(one, Moved)]
            if acts and acts[-1].accepts:
                found.append(acts[-2].terms)
        return found


def shares(log):
    """What each winner got of each item."""
    return {one.supplier: {n.item: n.quantity for n in one.ask.lines} for one in log.winners}


def bought(deals):
    return sum((Counter({n.item: n.quantity for n in terms.lines}) for terms in deals), Counter())


def generated(seed, *, margin=0.25, tap=Tap, most_lines=4, most_suppliers=4):
    """A market with every kind of constraint, the lines of an order, and its rules."""
    draw, market = Random(seed), Market()
    usual = {item: draw.randint(5_00, 90_00) for item in ITEMS[: draw.randint(1, most_lines)]}
    wanted = {item: draw.choice([12, 60, 120]) for item in usual}
    for name in "ABCDEFGH"[: draw.randint(2, most_suppliers)]:
        shipping, products = draw.choice([0, 0, 20_00, 90_00]), []
        least = draw.choice([0, 0, 0, 500_00])
        for item in [one for one in usual if draw.random() < 0.8] or [ITEM]:
            price, count = round(usual[item] * draw.uniform(0.85, 1.25)), wanted[item]
            breaks = ((count * 3 // 4, round(price * 0.9)),) * (draw.random() < 0.3)
            floor = breaks[0][1] if breaks else price
            one = product(
                item,
                price,
                round(floor * (1 - margin * draw.uniform(0.6, 1))) if margin else price,
                stock=draw.choice([None, None, count // 2, count * 2 // 3, count + 1]),
                shipping=shipping,
                breaks=breaks,
                min_quantity=draw.choice([1, 1, 1, count // 3]),
                pack_size=draw.choice([1, 1, 1, 6]),
                min_order_minor=least,
            )
            products.append(replace(one, cost_follows_breaks=not margin))
        market.stock(name, *products, tap=tap)
    lines = [(item, wanted[item], round(price * 1.2)) for item, price in usual.items()]
    share = draw.choice([Fraction(1), Fraction(1), Fraction(7, 10)])
    return market, lines, {"max_suppliers": draw.randint(2, 4), "max_share": share}
