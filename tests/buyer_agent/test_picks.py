"""`shortlist` and `choose` outside a market."""

import json
from pathlib import Path

from tests.markets import plugin

PICKY = """
    def shortlist(self, listings):
        return sorted(listings, key=lambda one: one.supplier)[1:]
    def choose(self, offers):
        return max(offers, key=lambda one: one.unit_price_minor)
"""
SUPPLIERS = [
    {"name": name, "list_price": price, "cost": 50}
    for name, price in (("A", 70), ("B", 75), ("C", 80), ("D", 85))
]


def run(cli, negotiator, *more):
    settings = (f"suppliers={json.dumps(SUPPLIERS)}", f"buyer.negotiator={negotiator}", *more)
    flags = [f"--set={one}" for one in ("mechanism=posted-price", *settings)]
    return json.loads(cli("run", "demo", "--transport=local", "--state=s", "--json", *flags).stdout)


def test_a_stored_purchase_pays_the_offer_that_was_chosen(cli, tmp_path):
    result = run(cli, plugin(tmp_path, PICKY))
    causes = {one["supplier"]: one["cause"] for one in result["negotiations"]}
    assert causes == {"B": "not_chosen", "C": "not_chosen", "D": "won"}
    assert (result["outcome"], result["supplier"], result["total"]) == ("settled", "D", "8500.00")


def test_the_chosen_deal_is_the_one_approved_and_paid_though_the_plugin_is_gone(cli, tmp_path):
    result = run(cli, plugin(tmp_path, PICKY), "buyer.approval_threshold=100")
    assert (result["outcome"], result["supplier"]) == ("awaiting_approval", "D")
    Path("mine.py").unlink()
    approved = cli("approvals", "approve", result["approval_id"], "--state=s", "--json")
    assert [json.loads(approved.stdout)[key] for key in ("outcome", "supplier")] == ["settled", "D"]


def test_a_pick_that_fails_or_takes_nothing_pays_nobody(cli, tmp_path):
    crash = run(cli, plugin(tmp_path, "def choose(self, offers): return 1 / 0"))
    assert (crash["outcome"], crash["payment"]) == ("failed", None)
    assert "in `choose` of" in crash["detail"]
    assert "in `choose` of" in cli("resume", crash["purchase_id"], "--state=s", "--json").stdout
    none = run(cli, plugin(tmp_path, "def choose(self, offers): pass", "none"), "buyer.quantity=7")
    assert (none["outcome"], none["cause"], none["payment"]) == ("no_deal", "not_chosen", None)


def test_a_models_picks_are_journalled_and_replay(cli):
    model = "{kind: llm, model: stand-in, shortlists: true, chooses: true}"
    result = run(cli, model)
    assert [one["purpose"] for one in result["model_calls"]] == ["shortlist", "choose"]
    assert result["supplier"] == "A"
    assert cli("audit", "verify", "--state=s").exit_code == 0
    assert cli("replay", result["deal_id"], "--state=s").exit_code == 0
