"""A line's hard cap is its own, and an auction's calls say nothing of the buyer's limits."""

from decimal import Decimal

import pytest

TWO_LINES = """
item: Gauze rolls
buyer:
  quantity: 2000
  reservation_price: 4.00
  hard_cap: 4.20
  approval_threshold: 20,000
  lines: [{item: Tape, quantity: 50, reservation_price: 2.00, hard_cap: 2.50}]
suppliers:
  - name: Depot
    list_price: 3.40
    cost: 3.00
    negotiator: linear
    lines: [{item: Tape, list_price: 9.00, cost: 7}]
"""


@pytest.mark.parametrize(
    ("settings", "dear"),
    [
        ((), "Tape"),
        (("buyer.lines.0.hard_cap=90", "buyer.hard_cap=2.50"), "Gauze rolls"),
        (("buyer.lines.0.hard_cap=9", "suppliers.0.shipping=1200"), "Tape"),
    ],
)
def test_room_under_one_lines_cap_pays_for_no_other_line(ask, buy, tmp_path, settings, dear):
    (tmp_path / "order.yaml").write_text(TWO_LINES)
    result = buy("order.yaml", *(f"--set={one}" for one in settings))
    assert (result["outcome"], result["cause"], ask("payments")) == ("no_deal", "hard_cap", [])
    assert dear in result["guards"][0]["detail"]


def test_a_payment_that_has_begun_is_not_stranded_by_a_stricter_cap(ask, buy, stripe, monkeypatch):
    waiting, stripe.room = buy("large-order"), 1
    ask("approvals", "approve", waiting["approval_id"], status=1)
    stripe.room = None
    monkeypatch.setattr("buyer_agent.mandate.Mandate.veto", lambda self, terms: "hard_cap")
    assert [one["outcome"] for one in ask("resume")] == ["settled"]


def test_an_order_with_every_line_under_its_cap_is_bought(buy, tmp_path):
    (tmp_path / "order.yaml").write_text(TWO_LINES)
    assert buy("order.yaml", "--set=buyer.lines.0.hard_cap=9")["outcome"] == "settled"


@pytest.mark.parametrize("rounds", [1, 5])
def test_a_short_scenario_still_closes_and_its_default_supplier_does_not_ask_its_cost(ask, rounds):
    suppliers = "suppliers=[{name: Mill, list_price: 104, cost: 78}]"
    result = ask("run", "--transport=local", f"--set=rounds={rounds}", f"--set={suppliers}")
    assert result["outcome"] == "settled"
    assert Decimal("79.56") <= Decimal(result["unit_price"]) <= 88


def auction(ask, *settings):
    """The result, and the buyer's prices to the first supplier."""
    costs = [f"suppliers.{place}.cost={cost}" for place, cost in enumerate((77, 91, 95))]
    flags = [f"--set={one}" for one in (*costs, *settings)]
    result = ask("run", "reverse-auction", "--transport", "local", *flags)
    said = [line for line in result["transcript"] if line["supplier"] == "Alder Mills"]
    prices = [line["unit_price"] for line in said if line["sender"] == "buyer"]
    return result, [Decimal(price) for price in prices if price]


@pytest.mark.parametrize("mechanism", ["reverse-auction", "sealed-bid"])
def test_what_is_called_and_paid_does_not_follow_the_buyers_limits(ask, mechanism):
    common = (f"mechanism={mechanism}", "buyer.target_price=null")
    seen = [
        auction(ask, *common, f"buyer.reservation_price={limit}", f"buyer.hard_cap={limit + 1}")
        for limit in (85, 88, 50, 55)
    ]
    assert [result["outcome"] for result, _ in seen] == ["settled"] * 2 + ["no_deal"] * 2
    assert seen[0][1] == seen[1][1]
    assert seen[2][1] == seen[3][1] == seen[0][1][: len(seen[2][1])]


def test_a_call_does_not_claim_that_the_buyer_would_pay_it(ask):
    result, _ = auction(ask, "buyer.reservation_price=88")
    assert result["transcript"][0]["text"] == "We invite your bid for 100. The call is $98.80 each."


def test_a_published_reserve_starts_the_clock_and_bounds_the_price(ask):
    result, calls = auction(ask, "buyer.reservation_price=88", "buyer.published_reserve=86")
    assert (calls[0], result["unit_price"]) == (Decimal("81.70"), "86.00")


def test_a_published_reserve_cannot_be_over_the_reservation_price(ask):
    error = ask("check", "reverse-auction", "--set=buyer.published_reserve=105", status=2)["error"]
    assert "Lower the published reserve" in error
