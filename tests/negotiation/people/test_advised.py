import pytest

from higgle import load_scenario
from higgle.world.simulation import Simulation
from negotiation.journal import Moved
from negotiation.registry import find_negotiator
from negotiation.view import Decision
from protocol.errors import InputError
from protocol.rulebook import BUYER

pytestmark = pytest.mark.anyio

RATES = ("digital_accrual", "markdown", "sales_accrual")


async def bids_against(*asks, **settings):
    """The buyer's terms in each round, and what each comes to net, against a scripted vendor."""

    class Vendor:
        def decide(self, view):
            if view.round > len(asks):
                return Decision.walk_away()
            price, terms = asks[view.round - 1]
            return Decision.counter(price, terms=terms)

    simulation = Simulation(load_scenario("vendor-rates", {"buyer.shortlist": "1", **settings}))
    simulation.supplier_negotiators[0] = Vendor
    acts = [one.act for one in (await simulation.run(0)).events if isinstance(one, Moved)]
    bids = [act.terms for act in acts if act.sender is BUYER and act.terms]
    rates = [[float(bid.option(name).rstrip("%")) for name in RATES] for bid in bids]
    # Each point over the lowest rates, which come to 4, is worth a dollar a unit.
    return rates, [
        b.unit_price_minor - 100 * (sum(r) - 4) for b, r in zip(bids, rates, strict=True)
    ]


async def test_it_returns_each_concession_in_price_or_in_rates_and_nothing_for_nothing():
    rates, nets = await bids_against((98_00, {}), (98_00, {}), (98_00, {"markdown": "3%"}))
    assert nets == [80_00, 82_00, 82_00, 83_00]
    assert rates[0] == [4, 6, 3]
    assert all(list(path) == sorted(path, reverse=True) for path in zip(*rates, strict=True))


async def test_it_gives_first_on_the_rates_that_the_vendor_has_not_moved():
    rates, _ = await bids_against((100_00, {"digital_accrual": "1.5%"}))
    assert rates[1] == [4, 5.75, 2.75]


async def test_past_deals_slow_it_once_it_has_offered_as_much():
    _, nets = await bids_against((98_00, {}), **{"buyer.negotiator.past_deals": "[{price: 79}]"})
    assert nets == [80_00, 81_00]


async def test_a_past_deal_needs_a_price():
    with pytest.raises(InputError, match="above zero"):
        find_negotiator("advised", {"past_deals": [{"price": 0}]}, "")
