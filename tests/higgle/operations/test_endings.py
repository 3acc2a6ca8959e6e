"""Every ending names its real cause, and an outage destroys no approved deal."""

import pytest

from tests.serving import ITEM, Processes, supplier_file

PLUGINS = """
from pathlib import Path

class Warehouse:
    def look_up(self, item):
        if Path(__file__).with_name("down").exists():
            raise ConnectionError("The warehouse does not answer.")
        return {"stock": 1000}

class Broken:
    def decide(self, view):
        return 1 / 0
"""
WITH_CATALOGUES = ("--set", "suppliers.*.catalogue=plugins.py:Warehouse")
# Only a price that needs the seller's approval is low enough.
NEEDS_APPROVAL = {
    "negotiator": "linear",
    "cost": 70,
    "policy": {"max_discount": "5%", "max_discount_with_approval": "25%"},
}


@pytest.fixture(autouse=True)
def down(tmp_path):
    """The catalogue is down while this file exists."""
    (tmp_path / "plugins.py").write_text(PLUGINS)
    return tmp_path / "down"


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
def test_an_approved_deal_waits_out_a_catalogues_outage(cli, ask, buy, later, down, transport):
    waiting = buy("large-order", *WITH_CATALOGUES, "--transport", transport)
    later(2)
    down.touch()
    done = cli("approvals", "approve", waiting["approval_id"])
    assert done.stdout.startswith(f"Waiting. {waiting['supplier']} could not reach the catalogue")
    for _ in range(2):
        assert [one["cause"] for one in ask("resume", status=1)] == ["unavailable"]
    down.unlink()
    later(5)
    (result,) = ask("resume")
    assert (result["outcome"], result["total"]) == ("settled", waiting["total"])


def test_a_request_says_why_it_comes_again_after_a_long_outage(ask, buy, later, down):
    waiting = buy("large-order", *WITH_CATALOGUES)
    later(2)
    down.touch()
    ask("approvals", "approve", waiting["approval_id"], status=1)
    later(80)
    assert "approved before" in ask("resume")[0]["detail"]


def test_an_acceptance_that_came_in_time_outlasts_the_outage(ask, buy, later, down):
    waiting = buy("large-order", *WITH_CATALOGUES)
    down.touch()
    assert "catalogue" in ask("approvals", "approve", waiting["approval_id"], status=1)["detail"]
    down.unlink()
    later(5)
    (result,) = ask("resume")
    assert (result["outcome"], result["total"]) == ("settled", waiting["total"])


def test_a_market_that_cannot_be_asked_has_not_said_no(buy, down):
    down.touch()
    result = buy("demo", *WITH_CATALOGUES, status=1)
    assert (result["outcome"], result["cause"]) == ("failed", "unavailable")
    assert "could not reach the catalogue" in result["detail"]


def test_a_crashed_supplier_is_the_headline(cli, buy):
    crashing = ("--set", "suppliers.0.negotiator=plugins.py:Broken")
    too_low = ("--set", "buyer.reservation_price=71")
    result = buy("demo", *crashing, *too_low)
    assert (result["outcome"], result["cause"]) == ("no_deal", "negotiator_error")
    assert result["detail"].startswith("The negotiator of Alder Mills failed: ZeroDivisionError")
    assert "Brightwater Denim and Cinder Loom Works did not agree" in result["detail"]


@pytest.mark.parametrize(
    ("setting", "cause", "words"),
    [
        ("buyer.reservation_price=71", "no_agreement", "No supplier agreed"),
        ("buyer.hard_cap=71", "hard_cap", "hard cap"),
        ("buyer.shared_budget={name: Spring, limit: 100}", "shared_budget", "shared budget"),
        ("suppliers.*.stock=5", "no_supplier", "too little stock"),
        ("suppliers.*.mandate={name: Old, expires: 2020-01-01}", "mandate_expired", "mandate"),
    ],
)
def test_each_kind_of_no_deal_has_its_own_cause(buy, setting, cause, words):
    result = buy("demo", "--set", setting)
    assert (result["outcome"], result["cause"]) == ("no_deal", cause)
    assert words in result["detail"]


def test_a_buyer_that_will_not_wait_is_told_that_this_lost_the_deal(ask):
    result = ask("run", "compressor", "--transport", "local", "--set", "buyer.wait_hours=0")
    assert (result["outcome"], result["cause"]) == ("no_deal", "no_answer")
    assert "wait_hours" in result["detail"]


def test_by_default_a_served_seller_gets_time_for_its_own_approval(ask, tmp_path):
    with Processes(tmp_path) as processes:
        url = processes.start("supplier", supplier_file(tmp_path, "Mill", **NEEDS_APPROVAL)).url
        settings = {"suppliers": f"{{urls: '{url}'}}", "item": ITEM, "rounds": 3}
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        waiting = ask("run", "demo", *flags, "--set=buyer.negotiator=linear")
        assert (waiting["outcome"], waiting["cause"]) == ("handed_off", "awaiting_reply")
        (sellers,) = (tmp_path / "services" / "suppliers").iterdir()
        (request,) = ask("approvals", "list", "--state", sellers)
        ask("approvals", "approve", request["id"], "--state", sellers)
        assert [one["outcome"] for one in ask("resume")] == ["settled"]


@pytest.mark.parametrize("seat", ["desk", "person"])
@pytest.mark.parametrize("mechanism", ["reverse-auction", "sealed-bid"])
def test_no_auction_bids_in_a_persons_place(ask, seat, mechanism):
    settings = (f"--set=mechanism={mechanism}", f"--set=suppliers.*.negotiator={seat}")
    assert ask("run", "quote-desk", "--transport", "local", *settings)["outcome"] == "handed_off"


def test_no_auction_buys_in_a_persons_place(ask):
    error = ask("run", "reverse-auction", "--set=buyer.negotiator=person", status=2)["error"]
    assert "without being asked" in error
