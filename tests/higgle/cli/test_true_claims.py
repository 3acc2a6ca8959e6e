"""What the template says for a party is true, whoever chose the reason."""

import json

import pytest

CLAIM = "better offer"
BUYER = {"quantity": 100, "target_price": 70, "reservation_price": 95, "hard_cap": 130}
SPEED = {"terms": {"delivery_days": {"7": 0, "21": -1500}}}

GIVES_A_REASON = """
from higgle import Decision

class Talker:
    def __init__(self, reason):
        self.reason = reason

    def decide(self, view):
        return Decision.counter(view.opening_minor, reason=self.reason)
"""


def mill(name, price, **keys):
    """It asks one price throughout."""
    return {"name": name, "list_price": price, "cost": price, "negotiator": "linear"} | keys


@pytest.fixture
def said(cli, tmp_path):
    (tmp_path / "talker.py").write_text(GIVES_A_REASON)

    def transcript(suppliers, **buyer):
        buyer = BUYER | {"approval_threshold": 50_000} | buyer
        scenario = {"item": "Jeans", "rounds": 4, "buyer": buyer, "suppliers": suppliers}
        (tmp_path / "buy.yaml").write_text(json.dumps(scenario))
        done = cli("run", "buy.yaml", "--transport", "local", "--json")
        return json.loads(done.stdout)["transcript"]

    return transcript


def talker(reason):
    return {"kind": "talker.py:Talker", "reason": reason}


@pytest.mark.parametrize("negotiator", ["adaptive", talker("better_offer")], ids=["own", "plugin"])
@pytest.mark.parametrize(
    ("suppliers", "buyer", "beaten"),
    [
        ([mill("A", 90, delivery_days=7), mill("B", 84, delivery_days=21)], SPEED, {"B"}),
        ([mill("A", 90, delivery_days=7), mill("B", 75, delivery_days=40)], SPEED, set()),
        ([mill("A", 88), mill("B", 84, shipping=600)], {}, {"B"}),
        ([mill("A", 88), mill("B", 84, shipping=400)], {}, set()),
    ],
    ids=["worth less", "ruled out", "dearer landed", "a tie"],
)
def test_only_a_supplier_that_is_beaten_hears_of_a_better_offer(
    said, negotiator, suppliers, buyer, beaten
):
    lines = said(suppliers, negotiator=negotiator, **buyer)
    assert {line["supplier"] for line in lines if CLAIM in line["text"]} == beaten


@pytest.mark.parametrize("limits", [{"reservation_price": 85}, {"budget": 8900}])
def test_the_default_buyer_holds_up_no_offer_that_it_could_not_take(said, limits):
    lines = said([mill("A", 90), mill("B", 93)], **limits)
    assert [line["text"] for line in lines if CLAIM in line["text"]] == []


def test_whether_a_claim_is_let_through_tells_nothing_of_the_limit(said):
    def told(reservation):
        buyer = {"negotiator": talker("better_offer"), "reservation_price": reservation}
        return [line["text"] for line in said([mill("A", 90), mill("B", 93)], **buyer)]

    assert told(85) == told(95)
    assert CLAIM in " ".join(told(85))


@pytest.mark.parametrize(
    ("reason", "claim"),
    [
        ("better_offer", CLAIM),
        ("costs", "have risen"),
        ("market", "in line with"),
        ("volume", "reflects"),
    ],
)
def test_the_template_states_no_fact_that_nobody_has_shown(said, reason, claim):
    lines = said([mill("A", 90, negotiator=talker(reason))], negotiator=talker(reason))
    assert {line["sender"] for line in lines} == {"buyer", "supplier"}
    assert [line["text"] for line in lines if claim in line["text"]] == []
