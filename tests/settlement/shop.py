"""A short purchase of about 24,000 from two suppliers, and bare deals for the gate."""

import asyncio
from functools import cache

from higgle.operations import purchases
from protocol.terms import Opening, Party
from scenarios import schema
from settlement.deal import Deal
from settlement.rails.memory import MemoryRail
from tests.world import priced

START = 1_800_000_000
HOUR = 3600
NO_LIMIT = 10**12


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now


@cache
def scenario(supplier="Alder Mills", **buyer):
    linear = schema.NegotiatorSpec(kind="linear")
    defaults = {
        "name": "Corner Shop",
        "quantity": 300,
        "target_price_minor": 80_00,
        "reservation_price_minor": 88_00,
        "hard_cap_minor": 90_00,
        "approval_threshold_minor": 10_000_00,
        "negotiator": linear,
    }
    suppliers = [
        schema.SupplierSpec(
            name=name,
            listings=[schema.ListingSpec(item="Jeans", list_price_minor=100_00, cost=cost)],
            negotiator=linear,
        )
        for name, cost in ((supplier, 76_00), ("Brightwater", 86_00))
    ]
    return schema.Scenario(
        name="shop",
        item="Jeans",
        rounds=2,
        buyer=schema.BuyerSpec(**defaults | buyer),
        suppliers=suppliers,
    )


def buy(store, rail=None, **changes):
    order = store.add_purchase(scenario(**changes), 0, "local")
    return carry_on(store, order.id, rail)


def carry_on(store, purchase_id, rail=None):
    return asyncio.run(
        purchases.run_purchase(store, store.purchase(purchase_id), rail or MemoryRail())
    )


def deal(id="deal_1", total=100_00, item="Jeans", payee="did:key:zAlder"):
    buyer, supplier = Party("Corner Shop", "did:key:zShop"), Party("Alder Mills", "did:key:zAlder")
    terms = priced(total, 1, item=item)
    return Deal(id, Opening(f"s-{id}", START, buyer, supplier, payee, "USD", 2, terms), terms)
