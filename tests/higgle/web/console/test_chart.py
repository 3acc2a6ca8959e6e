from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from higgle.web.console.chart import fit
from protocol.money import format_money

PRICES = st.integers(0, 10**14)


def test_axes_end_on_round_figures():
    chart = fit([[(0, 10600), (20, 8168)], [(1, 7000)]], 8800)
    assert [mark.value for mark in chart.price_marks] == [7000, 8000, 9000, 10000, 11000]
    assert [mark.value for mark in chart.round_marks] == [0, 5, 10, 15, 20]
    assert chart.points([(0, 11000), (10, 8000)]) == "0.0,0.0 50.0,75.0"


@given(st.lists(st.tuples(st.integers(0, 10_000), PRICES)), PRICES)
def test_every_offer_lies_inside_a_chart_with_few_marks(path, level):
    chart = fit([path], level)
    for round, price in [*path, (0, level)]:
        assert 0 <= chart.x(round) <= 100
        assert 0 <= chart.y(price) <= 100
    assert 2 <= len(chart.price_marks) <= 7


def test_prices_finer_than_a_cent_fill_the_chart():
    chart = fit([[(0, Decimal("0.25")), (20, Decimal("0.1783"))]], Decimal("0.22"))
    marks = [format_money(mark.value, "USD") for mark in chart.price_marks]
    assert marks == ["$0.0016", "$0.0018", "$0.002", "$0.0022", "$0.0024", "$0.0026"]
    assert chart.y(Decimal("0.25")) == 10
