import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higgle.research.markets import trading
from higgle.research.markets.tally import total
from higgle.research.markets.trading import Market
from scenarios.population import load_population

SHOPS = {"name": "Shops", "count": 10, "quantity": 10, "reservation_price": 100}
MILLS = {"name": "Mills", "count": 3, "list_price": 104, "cost": 80}


def market(shops=(), *groups, seed=0, **keys):
    overrides = {
        "periods": 3,
        "mechanism": "sealed-bid",
        "buyers": [SHOPS | dict(shops)],
        "suppliers": [MILLS | group for group in groups or [{}]],
    }
    return Market(load_population("denim", overrides | keys), seed)


run = Market.run


@settings(max_examples=15)
@given(
    st.sampled_from(["haggle", "reverse-auction", "sealed-bid"]),
    st.integers(1, 60),
    st.integers(500, 3000),
    st.integers(0, 99),
)
def test_no_stock_is_sold_twice_and_no_budget_overspent(mechanism, stock, budget, seed):
    mills = {"stock": stock, "cost": {"uniform": [76, 92]}, "reneges": 0.2}
    one = market({"budget": budget}, mills, mechanism=mechanism, rounds=5, seed=seed)
    periods = run(one)
    assert all(sold <= stock for period in periods for sold in period.sold.values())
    left = [shopper.brief.budget_minor for shopper in one.shoppers]
    assert min(left) >= 0
    assert total(periods).paid_minor == 10 * budget * 100 - sum(left)
    for period in periods:
        assert period.value_minor - period.cost_minor <= period.best_gains_minor
        assert period.outcomes.total() == period.purchases == 10


def test_scarce_stock_is_shared_and_comes_back_each_period():
    for period in run(market({}, {"stock": 20})):
        assert period.outcomes == {"settled": 6, "no_supplier": 4}
        assert period.best_gains_minor == 60 * 20_00


def test_a_budget_lasts_for_all_the_periods():
    assert [period.deals for period in run(market({"budget": 1700}))] == [10, 10, 0]


def test_a_supplier_sells_only_once_it_has_entered_the_directory():
    periods = run(
        market({}, {"enters": 2}, {"name": "Late", "enters": 3, "cost": 70, "list_price": 90})
    )
    assert [period.suppliers for period in periods] == [0, 3, 6]
    assert [dict(period.sold_by_group) for period in periods] == [{}, {0: 100}, {1: 100}]


@pytest.mark.parametrize(("weight", "reneged"), [(0, [10, 10, 10]), (0.5, [1, 0, 0])])
def test_a_supplier_that_reneges_drops_off_later_shortlists(weight, reneged):
    cheat = {"name": "Cheats", "count": 1, "list_price": 90, "cost": 70, "reneges": 1}
    periods = run(market({}, {}, cheat, reputation_weight=weight))
    assert [period.reneged for period in periods] == reneged
    assert periods[-1].reputations == pytest.approx({0: 0.9, 1: 0.9 - weight * 0.7})
    assert total(periods).sold_by_group == {0: 300}


def test_a_purchase_meets_only_its_shortlist_however_many_suppliers_there_are(monkeypatch):
    asked, left = [], trading.Stock.left
    monkeypatch.setattr(trading.Stock, "left", lambda *call: asked.append(1) or left(*call))

    def looks(count):
        asked.clear()
        run(market({}, {"count": count}))
        return len(asked)

    assert looks(30) == looks(300) > 0


def test_adding_members_leaves_the_others_draws_alone():
    drawn = {"reservation_price": {"uniform": [80, 100]}}
    few, more = market(drawn), market(drawn | {"count": 20})
    assert few.shoppers == more.shoppers[:10]
    assert len({one.brief.reservation_price_minor for one in few.shoppers}) > 5


def test_only_some_buyers_want_the_item_in_a_period():
    purchases = total(run(market({"count": 100, "demand": "30%"}))).purchases
    assert 65 < purchases < 115
