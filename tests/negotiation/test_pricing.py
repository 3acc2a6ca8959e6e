from statistics import fmean

from msgspec.structs import replace

from higgle import PriceView
from negotiation.pricing.registry import find_pricing

NEW = PriceView(
    period=1,
    periods=400,
    currency="USD",
    seed=1,
    cost_minor=80_00,
    first_price_minor=100_00,
    list_price_minor=100_00,
    reputation=0.9,
)


def rule(kind, **options):
    return find_pricing(kind, options, "")()


def after(price, *rivals, **last):
    prices = tuple(sorted([price, *rivals]))
    known = {"list_price_minor": price, "market_prices_minor": prices, "market_demand": 10}
    return replace(NEW, is_new=False, **known | last)


def test_a_view_leaves_the_sellers_own_price_out_of_its_rivals():
    for own, rivals in [(90, (80, 85)), (85, (85, 90)), (80, (85, 90)), (85, (80, 85)), (80, ())]:
        view = after(own, *rivals)
        assert (view.rival_prices_minor, view.lowest_rival_minor) == (
            rivals,
            min(rivals, default=None),
        )


def test_an_undercutter_stays_between_its_cost_and_its_first_price():
    prices = [
        rule("undercutter", step="1%").set_price(after(95_00, n)) for n in (90_00, 70_00, 150_00)
    ]
    assert prices == [89_00, 80_00, 100_00]


def test_a_repricer_follows_its_sales_and_is_wary_after_a_cut():
    seller = rule("repricer")
    assert seller.set_price(after(90_00, sold_out=True)) == 92_00
    assert seller.set_price(after(90_00, asked=4, deals=1)) == 88_00
    assert 90_00 < seller.set_price(after(90_00, asked=4, deals=4)) < 90_10
    assert seller.set_price(after(90_00, sold_out=True, sold=2, revenue_minor=161_00)) == 90_00
    assert seller.set_price(after(80_50)) == 80_00
    assert seller.set_price(after(90_00, market_demand=0)) == 90_00


def test_a_q_learner_finds_the_best_reply_to_a_rival_that_stands_still():
    seller, view = rule("q-learner", prices=5, discount=0), NEW
    for period in range(2, 401):
        price = seller.set_price(view)
        view = after(price, 93_00, period=period, sold=10 * (price < 93_00))
    assert seller.set_price(view) == 92_00


def test_two_patient_q_learners_charge_more_than_two_myopic_ones():
    def settled_price(seed, discount):
        sellers = [rule("q-learner", discount=discount) for _ in range(2)]
        views, lowest = [replace(NEW, seed=seed + n, periods=5000) for n in range(2)], []
        for period in range(2, 5001):
            prices = [one.set_price(view) for one, view in zip(sellers, views, strict=True)]
            lowest.append(min(prices))
            views = [
                after(
                    own,
                    other,
                    period=period,
                    periods=5000,
                    sold=5 * (own <= other) + 5 * (own < other),
                )
                for own, other in (prices, prices[::-1])
            ]
        return fmean(lowest[-1000:])

    patient, myopic = (fmean(settled_price(n, one) for n in (0, 2, 4)) for one in (0.95, 0))
    assert patient > 90_00 > 87_00 > myopic
