from datetime import date, timedelta
from decimal import Decimal

import pytest
from msgspec.structs import replace

from negotiation.valuation import Worth
from supplier_agents.policy import Policy
from tests.orders import Market, product, shares

GLOVES = ("Gloves", 100, 12_00)


def buy(market, *lines, **limits):
    return market.split(*(lines or [GLOVES]), **{"max_suppliers": 1, "shortlist": 2} | limits)


def asked(log):
    return [one.supplier for one in log.sessions.values()]


def left_out(log):
    return {one.supplier: one.cause for one in log.declined}


def in_days(market, days):
    day = date.fromtimestamp(market.now) + timedelta(days)
    return {"need_by": day.isoformat(), "within_days": days}


def test_the_shortlist_goes_by_landed_cost_at_the_quantity():
    market = Market()
    market.stock("Low price", product("Gloves", 8_00, shipping=300_00))
    market.stock("Lowest price", product("Gloves", 7_00, shipping=500_00))
    market.stock("Free freight", product("Gloves", 9_50))
    market.stock("Tiered", product("Gloves", 13_00, 8_00, breaks=((100, 9_00), (500, 5_00))))
    assert asked(buy(market)) == ["Tiered", "Free freight"]


@pytest.mark.parametrize("how", ["terms", "need_by"])
def test_a_supplier_too_slow_is_left_out_and_an_earlier_delivery_will_do(how):
    market = Market()
    for name, price, days in [("Slow", 8_00, 11), ("Early", 9_00, 3), ("Just", 10_00, 10)]:
        market.stock(name, product("Gloves", price, days=days))
    wants = {"priorities": {"delivery_days": {"10": Worth()}}}
    log = buy(market, **(wants if how == "terms" else in_days(market, 10)))
    assert (asked(log), left_out(log)) == (["Early", "Just"], {"Slow": "too_slow"})
    assert shares(log) == {"Early": {"Gloves": 100}}


def test_a_supplier_with_a_faster_option_is_held_to_the_last_day():
    market, days = Market(), {"21": Worth(), "7": Worth(20_00), "2": Worth(90_00)}
    market.stock(
        "Mill", replace(product("Gloves", 9_00, 6_00), policy=Policy({"delivery_days": days}))
    )
    (deal,) = buy(market, po_number="PO-7", **(wants := in_days(market, 10))).winners
    assert deal.ask.delivery_days == 7
    assert (deal.ask.po_number, deal.ask.need_by) == ("PO-7", wants["need_by"])


def test_an_order_that_waited_too_long_goes_to_a_quicker_supplier():
    market = Market()
    market.stock("Just", product("Gloves", 8_00, days=10))
    market.stock("Early", product("Gloves", 9_00, days=3))
    assert list(shares(buy(market, threshold=0, **in_days(market, 10)))) == ["Just"]
    market.now += 2 * 24 * 3600
    assert list(shares(market.carry_on())) == ["Early"]


@pytest.mark.parametrize(
    "tariff", [{"min_quantity": 101}, {"pack_size": 12}, {"min_order_minor": 800_01}]
)
def test_a_supplier_is_not_asked_for_less_than_its_minimum_or_for_a_broken_pack(tariff):
    market = Market()
    market.stock("Strict", product("Gloves", 8_00, **tariff))
    market.stock("Easy", product("Gloves", 9_00))
    log = buy(market)
    assert (asked(log), left_out(log)) == (["Easy"], {"Strict": "minimums"})


def test_only_suppliers_of_every_line_are_asked_for_a_whole_order():
    market = Market()
    market.stock("Part", product("Gloves", 1_00))
    market.stock("Whole", product("Masks", 4_00), product("Gloves", 9_00))
    assert asked(buy(market, GLOVES, ("Masks", 10, 5_00))) == ["Whole"]


def test_a_line_of_a_few_cents_does_not_set_the_steps_of_the_whole_order():
    market = Market()
    market.stock("Mill", product("Nuts", 5, 4), product("Lathe", 9000_00, 8000_00))
    (deal,) = buy(market, ("Nuts", 10, 6), ("Lathe", 1, 8900_00), rounds=20).winners
    assert 8000_00 < deal.ask.total_minor < 8900_00


def test_a_supplier_with_nothing_to_give_asks_its_list_prices_and_no_more():
    market = Market()
    market.stock("Mill", product("Gloves", 9_00), product("Masks", Decimal("333.3")))
    (deal,) = buy(market, GLOVES, ("Masks", 7, 5_00)).winners
    assert deal.ask == deal.opening.list_terms


def test_the_default_buyer_does_not_bid_past_any_lines_reservation():
    """By the sum of the reservations it could, and a cap just above one would end the deal."""
    market = Market()
    market.stock("Mill", product("Gloves", 10_00, 6_00), product("Masks", 10_00, 6_00))
    log = buy(market, ("Gloves", 100, 14_00, 14_00), ("Masks", 5, 7_00, 7_00), rounds=20)
    assert (log.finished.outcome, log.guards) == ("settled", [])


def test_beside_a_fine_price_only_the_small_ones_move_in_parts_of_a_cent():
    market, listed = Market(), {"Lathe": 900_00, "Tape": 2_15, "Pins": 2, "Nuts": Decimal("3.5")}
    market.stock("Mill", *(product(item, price, price * 7 // 10) for item, price in listed.items()))
    (deal,) = buy(market, *((item, 7, price) for item, price in listed.items())).winners
    assert [type(price) for price in deal.ask.prices] == [int, int, Decimal, Decimal]
    assert deal.ask.goods_minor < deal.opening.list_terms.goods_minor


@pytest.mark.parametrize(("price", "cost"), [(4, 3), (1, Decimal("0.7"))])
def test_a_line_of_a_few_cents_takes_its_part_of_the_discount_and_no_more(price, cost):
    market = Market()
    market.stock("Mill", product("Gloves", 9_40, 7_20), product("Nuts", price, cost))
    (deal,) = buy(market, ("Gloves", 100, 8_40), ("Nuts", 50_000, price), rounds=20).winners
    gloves, nuts = deal.ask.prices
    assert gloves <= 8_40
    assert float(nuts) / price == pytest.approx(gloves / 9_40, abs=0.001)
