"""Whatever the market, nothing is made or lost: stock, money or surplus."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higgle.research.markets.traders import Stock
from supplier_agents.policy import Product
from tests.markets import play


def drawn(low, high):
    return {"uniform": [low, high]}


def some(**keys):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in keys.items()})


any_buyers = some(
    quantity=[1, drawn(5, 20)],
    reservation_price=[drawn(85, 115)],
    hard_cap=[drawn(85, 105)],
    budget=[drawn(900, 3000)],
    demand=["60%"],
    loyalty=["5%"],
    shortlist=[1, 2],
    negotiator=["linear", "mixed"],
)
any_suppliers = some(
    cost=[drawn(70, 95)],
    stock=[drawn(10, 45), 20],
    reneges=["30%"],
    pricing=["repricer", "undercutter", "q-learner"],
    fixed_cost=[drawn(0, 300)],
    patience=[1],
    placement=[drawn(0, 20)],
    claims=[{"list_price": 60, "reputation": 1}],
)
any_entry = some(enters=[drawn(1, 4)], enters_at_profit=[drawn(0, 200)])
any_rules = some(
    mechanism=["haggle", "reverse-auction", "sealed-bid", "double-auction"],
    directory__ranking=["price", "reputation", "sales"],
    directory__results=[2],
    directory__search_cost=[3],
    directory__shows_prices=[False],
    directory__arrival=["random", "dearest"],
)


def check_stock(played):
    for period in {period for period, _ in played.trips}:
        for stall in period.listed:
            which = {"period": period.number, "supplier": stall.name}
            (sold,) = played.column("listings", "units", **which)
            assert sold == sum(played.column("purchases", "quantity", **which))
            if stall.stock is not None:
                assert sold <= stall.stock, "stock was sold twice"
                product = Product(period.form.item, "USD", 1, 1, stall.stock)
                assert period.stock_of(stall).left(product, 0) == stall.stock - sold


def check_money(played):
    """Against the rail, which the books know nothing of."""
    on_rail = Counter()
    for period in {period for period, _ in played.trips}:
        for transfer in period.rail.paid.values():
            on_rail[transfer.payee.removeprefix("supplier ")] += transfer.amount_minor
    sellers = [row for row in played["agents"] if row["side"] == "supplier"]
    assert on_rail == +Counter({row["name"]: row["money_minor"] for row in sellers})
    assert on_rail.total() == sum(played.column("agents", "money_minor", side="buyer"))
    assert on_rail.total() == sum(played.column("periods", "paid_minor"))
    for shopper in played.market.shoppers:
        prices = played.column("purchases", "unit_price_minor", buyer=shopper.name, deal=True)
        assert max(prices, default=0) <= shopper.hard_cap_minor
        assert (shopper.brief.budget_minor or 0) >= 0


def check_surplus(played):
    deals = [row for row in played["purchases"] if row["deal"]]
    gains = sum(row["quantity"] * (row["value_minor"] - row["cost_minor"]) for row in deals)
    assert gains == sum(played.column("agents", "surplus_minor"))
    assert all(row["cost_minor"] <= row["unit_price_minor"] <= row["value_minor"] for row in deals)
    outlays = ("search_cost_minor", "fixed_cost_minor", "placement_minor")
    spent = sum(row[name] for row in played["periods"] for name in outlays)
    assert spent == sum(played.column("agents", "expenses_minor"))
    assert gains == sum(row["value_minor"] - row["cost_minor"] for row in played["periods"])
    for row in played["periods"]:
        assert row["value_minor"] - row["cost_minor"] <= row["best_gains_minor"]


@settings(max_examples=40)
@given(any_buyers, any_suppliers, any_suppliers, any_entry, any_rules, st.integers(0, 99))
def test_stock_money_and_surplus_are_conserved(shops, mills, others, entry, rules, seed):
    late = others | entry | {"name": "Late", "count": 2}
    played = play(shops, mills, late, periods=4, seed=seed, **rules)
    check_stock(played)
    check_money(played)
    check_surplus(played)


def test_the_check_fails_where_suppliers_do_not_count_their_stock(monkeypatch):
    monkeypatch.setattr("higgle.research.markets.traders.Stall.has", lambda *_: True)
    check_stock(play({}, {"stock": 10}))
    monkeypatch.setattr(Stock, "left", lambda *_: None)
    with pytest.raises(AssertionError, match="sold twice"):
        check_stock(play({}, {"stock": 10}))


@settings(max_examples=12)
@given(any_buyers, any_suppliers, any_rules, st.booleans(), st.integers(0, 99))
def test_purchases_that_overlap_give_the_results_of_strict_turns(
    dawdlers, shops, mills, rules, lasting, seed
):
    slow, learner = dawdlers
    shops, mills = (
        shops | {"negotiator": slow},
        mills | {"negotiator": learner if lasting else slow},
    )
    one_by_one, together = (
        play(shops, mills, periods=2, seed=seed, at_once=at_once, **rules) for at_once in (1, 8)
    )
    assert together == one_by_one


@pytest.fixture(scope="module")
def dawdlers(tmp_path_factory):
    """Each answers after a random wait. The second lasts, and asks more after each deal."""
    path = tmp_path_factory.mktemp("plugins") / "slow.py"
    path.write_text("""
import asyncio, random
from higgle import Decision
from negotiation.strategies.time_based import TimeBased

class Slow:
    async def decide(self, view):
        for _ in range(random.randrange(6)):
            await asyncio.sleep(0)
        return TimeBased().decide(view)

class Learner(Slow):
    deals = 0
    def learn(self, outcome):
        self.deals += outcome.deal
    async def decide(self, view):
        await super().decide(view)
        return Decision.counter(min(view.limit_minor + 300 * self.deals, view.list_price_minor))
""")
    return f"{path}:Slow", f"{path}:Learner"
