import json

import pytest

from higgle.store.store import Store


@pytest.fixture
def ask(cli):
    return lambda *arguments: json.loads(cli(*arguments, "--json").stdout)


@pytest.fixture
def rule(ask):
    def on_the_open_quote(choice, *more):
        [quote] = ask("quotes", "list")
        return ask("quotes", "rule", quote["id"], choice, "--role", quote["waits_for"], *more)

    return on_the_open_quote


def start(ask, *settings, transport="local"):
    sets = [word for one in settings for word in ("--set", one)]
    assert ask("run", "quote-desk", "--transport", transport, *sets)["outcome"] == "handed_off"


def test_a_purchase_waits_for_the_desk_and_pays_the_approved_price(ask, rule, tmp_path):
    start(ask, transport="a2a")
    assert ask("resume")[0]["outcome"] == "handed_off"
    assert rule("approve")["total"] == "7800.00"
    [result] = ask("resume")
    assert (result["outcome"], result["total"]) == ("settled", "7800.00")
    assert not (tmp_path / ".higgle" / "outbox").exists()


def test_a_better_bid_re_enters_as_a_reprice_and_then_the_supplier_holds(ask, rule):
    start(ask)
    rule("reprice", "--discount", "10%")
    rule("approve")
    assert [ask("resume")[0]["outcome"] for _ in range(2)] == ["handed_off"] * 2
    rule("reprice", "--discount", "11%")
    assert [one["total"] for one in rule("approve")["sent"]] == ["8235.00", "8143.50"]
    [result] = ask("resume")
    assert (result["outcome"], result["total"]) == ("settled", "8143.50")


def test_a_rejected_quote_leaves_the_order_to_a_rival(ask, rule):
    start(ask)
    rule("reject", "--reason", "No space.")
    assert ask("resume")[0]["total"] == "8400.00"


def test_the_critic_knows_a_cost_that_is_above_its_model(ask):
    start(ask, "suppliers.0.cost=2700")
    assert ask("quotes", "list")[0]["status"] == "pricing_escalation"


def test_a_desks_file_sets_the_suppliers_guardrails(ask, tmp_path):
    (tmp_path / "desk.yaml").write_text("guardrails: {max_discount: 5%}")
    start(ask, "suppliers.0.negotiator={kind: desk, file: desk.yaml}")
    assert ask("quotes", "list")[0]["discount"] == "0.0500"


def test_in_a_deal_of_many_terms_the_offer_is_the_approved_price_on_list_terms(ask, rule):
    terms = "terms={payment_terms: {net_30: 2%, prepaid: 0}}"
    start(
        ask,
        f"suppliers.0.{terms}",
        f"buyer.{terms}",
        "suppliers.0.negotiator={kind: desk, counters: 0}",
    )
    approved = rule("approve")
    assert "on these terms: net 30" in approved["letter"]
    assert ask("resume")[0]["total"] == approved["total"]


def test_the_desk_approves_the_total_of_every_line(ask, rule):
    start(
        ask,
        "suppliers.0.lines=[{item: Seal, list_price: 100, cost: 10}]",
        "buyer.lines=[{item: Seal, quantity: 3, reservation_price: 95, hard_cap: 100}]",
        "suppliers.0.negotiator={kind: desk, counters: 0}",
    )
    rule("reprice", "--discount", "10%")
    assert rule("approve")["total"] == ask("resume")[0]["total"] == "8505.00"


def test_the_approver_sees_the_offer_with_its_shipping_and_no_clause(ask, rule):
    start(
        ask,
        "buyer.negotiator=linear",
        "suppliers.0.shipping=120",
        "suppliers.0.lines=[{item: Seal, list_price: 99.99, cost: 10}]",
        "buyer.lines=[{item: Seal, quantity: 30, reservation_price: 95, hard_cap: 100}]",
        "suppliers.0.negotiator={kind: desk, counters: 0}",
    )
    rule("reprice", "--discount", "10.25%")
    approved = rule("approve")
    assert "Shipping: $120.00" in approved["letter"]
    assert "Liability" not in approved["letter"]
    assert ask("resume")[0]["total"] == approved["total"]


def test_nobody_can_approve_a_price_that_the_negotiation_would_not_carry(ask, rule):
    start(ask, "suppliers.0.cost=2700", "buyer.negotiator=linear")
    assert "under the supplier's floor of $2,700.00" in rule("approve")["error"]
    assert "floor" in rule("override", "--discount", "12%")["error"]
    assert "already bids $7,800.00" in rule("override", "--discount", "20%")["error"]
    assert rule("override", "--discount", "11%")["status"] == "pending_sales_approval"


def test_a_bid_over_the_ceiling_is_reported_as_it_was_made(ask):
    start(ask, "buyer.target_price=1525", "buyer.negotiator=linear")
    [quote] = ask("quotes", "list")
    assert "asking 50% off" in ask("quotes", "show", quote["id"])["steps"][0]["detail"]


def test_a_rejected_counter_leaves_the_first_price_standing(ask, rule):
    start(ask, "buyer.negotiator=linear", "suppliers.1.cost=3000")
    rule("reprice", "--discount", "10%")
    rule("approve")
    ask("resume")
    assert "worse for the customer" in rule("reprice", "--discount", "5%")["error"]
    assert rule("reject", "--reason", "No more.")["total"] == "8235.00"
    assert ask("resume")[0]["total"] == "8235.00"


def test_a_quote_whose_buyer_has_left_is_withdrawn_and_cannot_be_approved(ask):
    ask("run", "quote-desk", "--transport", "local", "--set", "buyer.wait_hours=0")
    assert ask("quotes", "list") == []
    [quote] = ask("quotes", "list", "--all")
    refused = ask("quotes", "rule", quote["id"], "approve", "--role", "sales-owner")
    assert "is withdrawn" in refused["error"]


def test_the_desk_quotes_every_line_at_prices_finer_than_a_cent(ask, rule, tmp_path):
    (tmp_path / "nuts.yaml").write_text(
        """
        item: Nut
        buyer:
          {name: B, quantity: 3333, reservation_price: 0.034, hard_cap: 0.035, negotiator: linear,
           approval_threshold: 1000,
           lines: [{item: Bolt, quantity: 777, reservation_price: 0.12, hard_cap: 0.13}]}
        suppliers:
          - {name: S, list_price: 0.035, cost: 0.02, negotiator: {kind: desk, counters: 0},
             lines: [{item: Bolt, list_price: 0.125, cost: 0.07}]}
        """
    )
    assert ask("run", "nuts.yaml", "--transport", "local")["outcome"] == "handed_off"
    rule("override", "--discount", "6%")
    approved = rule("approve")
    assert [one["unit_price"] for one in approved["lines"]] == ["0.0329", "0.1175"]
    assert approved["total"] == ask("resume")[0]["total"] == "200.95"


def test_an_agents_acceptance_is_recorded_and_nobody_can_answer_for_it(ask, rule):
    start(ask)
    id = rule("approve")["id"]
    assert "agent answers it" in ask("quotes", "accept", id)["error"]
    ask("resume")
    [quote] = ask("quotes", "list", "--status", "accepted")
    assert "accepted a signed offer of $7,800.00" in quote["findings"][0]


def test_a_quote_that_loses_to_a_rival_is_declined(ask, rule):
    start(ask, "suppliers.0.negotiator={kind: desk, counters: 0}")
    rule("reprice", "--discount", "1%")
    id = rule("approve")["id"]
    assert ask("resume")[0]["total"] == "8400.00"
    assert [one["id"] for one in ask("quotes", "list", "--status", "declined")] == [id]


def test_a_lapsed_quote_is_not_offered(ask, rule, later, tmp_path):
    (tmp_path / "desk.yaml").write_text("valid_days: 1")
    start(ask, "suppliers.0.negotiator={kind: desk, file: desk.yaml}")
    id = rule("approve")["id"]
    later(48)
    assert ask("resume")[0]["total"] == "8400.00"
    assert ask("quotes", "show", id)["status"] == "lapsed"


def test_a_firm_offer_is_not_renewed_once_its_quote_has_lapsed(ask, rule, later, tmp_path):
    (tmp_path / "desk.yaml").write_text("valid_days: 1")
    start(ask, "suppliers.0.negotiator={kind: desk, file: desk.yaml}", "buyer.approval_threshold=1")
    id = rule("approve")["id"]
    assert ask("resume")[0]["outcome"] == "awaiting_approval"
    later(49)
    [request] = ask("approvals", "list")
    assert ask("approvals", "approve", request["id"])["total"] == "8400.00"
    assert ask("quotes", "show", id)["status"] == "lapsed"


def test_an_agents_answer_is_in_the_audit_trail_before_anyone_reads_the_quote(ask, rule, tmp_path):
    start(ask, transport="a2a")
    id = rule("approve")["id"]
    ask("resume")
    with Store(tmp_path / ".higgle") as store:
        assert store.audit.page(subject=id)[0].detail.endswith("-> accepted")
