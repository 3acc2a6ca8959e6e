"""What a person in a seat is bound to, and what they are told, as `higgle chat` shows it."""

import json

import pytest
from typer.testing import CliRunner

from higgle.cli import app
from tests.model_server import Says, model_server


class Seat:
    def __init__(self, cli, *settings, scenario="vendor-rates"):
        self.cli = cli
        cli("run", scenario, "--transport", "local", *(f"--set={one}" for one in settings))
        self.id = self.json("conversations", "list")[0]["id"]

    def json(self, *command):
        return json.loads(self.cli(*command, "--json").stdout)

    def chat(self, *lines):
        typed = "".join(f"{line}\n" for line in lines)
        done = CliRunner().invoke(app, ["chat", self.id], input=typed, catch_exceptions=False)
        return done.output

    def offers(self):
        """The unit price of each move that the person has made."""
        moves = self.chat().split("You:\n")[1:]
        return [move.partition("Unit price $")[2].partition(",")[0] for move in moves]

    def listed(self):
        return next(one for one in self.json("conversations", "list") if one["id"] == self.id)


@pytest.fixture
def vendor(cli):
    return Seat(cli)


@pytest.mark.parametrize(
    "words",
    [
        ["ok", "yes"],
        ["ok", "ok", "ok", "yes"],
        ["Yes please"],
        ["sounds good", "yes"],
        ["deal", "confirm"],
        ["Hello", "ok", "ok"],
    ],
)
def test_a_yes_never_swaps_an_offer_for_an_acceptance(vendor, words):
    vendor.chat("97 each", *words)
    assert (vendor.offers(), vendor.json("payments")) == (["97.00"], [])


@pytest.mark.parametrize("first", ["Why is the markdown so high?", "90 or 92", "I need a human"])
def test_an_ok_to_something_else_accepts_nothing(vendor, first):
    assert "Accept these terms?" not in vendor.chat(first, "ok", "yes")
    assert vendor.offers() == []


def test_a_price_after_an_acceptance_leaves_the_buyers_rates_behind(vendor):
    shown = vendor.chat("We accept", "Sorry, I meant 97")
    assert "Unit price $97.00, Digital accrual 1%, Markdown 2%, Sales accrual 1%" in shown


def test_the_terms_that_are_not_negotiated_are_shown_too(cli):
    shown = Seat(cli, "suppliers.0.shipping=250").chat("97 each")
    assert "Quantity 100, Payment terms prepaid, Delivery days 14, Shipping $250.00" in shown


@pytest.mark.parametrize(
    "messages",
    [
        ["92, but they are B-grade"],
        ["only if you take 500", "92"],
        ["92", "you arrange the trucking"],
        ["They come without lids", "92"],
        ["92. Glaze is a bit uneven."],
        ["Deal, but no returns"],
        ["92\u00a0ea. min 500 pcs"],
        ["92 each, freight extra", "92"],
    ],
)
def test_a_condition_goes_to_an_operator_and_no_later_yes_closes_the_deal(vendor, messages):
    vendor.chat(*messages, "yes", "yes", "We accept your offer", "confirm", "89", "confirm")
    listed = vendor.listed()
    assert (listed["standing"], vendor.json("payments")) == ("Needs an operator", [])
    assert (
        max(messages, key=len).replace("\u00a0", " ").rpartition(". ")[2].rstrip(".")
        in listed["summary"]
    )


def test_a_model_cannot_drop_a_condition(cli, monkeypatch):
    answer = {"intent": "offer", "unclear": False, "unit_price": "90", "terms": []}
    with model_server(monkeypatch.setenv) as server:
        server.will(Says(answer | {"urgent": False, "mood": "neutral"}))
        vendor = Seat(cli, "suppliers.0.negotiator={kind: person, reader: {model: small}}")
        vendor.chat("90, they come without lids", "yes")
    assert (vendor.listed()["standing"], vendor.offers()) == ("Needs an operator", [])


def test_a_remark_that_is_no_condition_needs_no_operator(vendor):
    vendor.chat("97. My daughter is getting married!", "no", "confirm")
    assert (vendor.listed()["standing"], vendor.offers()) == ("The person's turn", ["97.00"])


@pytest.mark.parametrize("slip", ["197", "79", "45"])
def test_a_vendors_slip_is_not_sent_and_the_seat_is_kept(vendor, slip):
    vendor.chat(slip, "confirm", "97", "confirm")
    assert vendor.offers() == ["97.00"]


def test_a_slip_is_caught_though_another_question_came_first(vendor):
    assert "Send this offer?" not in vendor.chat("197, with markdown at 3.1%", "3%")


def test_a_buyers_slip_gets_the_same_answer_on_either_side_of_the_cap(cli, tmp_path, monkeypatch):
    def answer(cap):
        (tmp_path / cap).mkdir()
        monkeypatch.chdir(tmp_path / cap)
        people = ("buyer.negotiator=person", "suppliers.0.negotiator=linear")
        buyer = Seat(cli, *people, f"buyer.hard_cap={cap}")
        return buyer.chat("98", "confirm").partition("Saved.")[0], buyer.listed()["standing"]

    assert answer("95") == answer("102")
    assert answer("96")[1] == "The person's turn"


def test_a_vendor_is_not_told_accepted_before_the_order_and_hears_of_a_rejection(cli):
    vendor = Seat(cli, "buyer.approval_threshold=100", "suppliers.1.cost=103")
    assert "Accepted" not in vendor.chat("We accept", "confirm")
    (approval,) = vendor.json("approvals", "list")
    cli("approvals", "reject", approval["id"], "--reason", "Over my private limit")
    told = vendor.chat()
    assert "without a deal. The purchase needed approval" in told
    assert ("Accepted" in told, "private limit" in told) == (False, False)
    assert "that was refused" in cli("chat").output


def test_a_vendor_who_leaves_is_told_so(vendor):
    assert "without a deal. You ended it." in vendor.chat("We walk away", "confirm")


@pytest.mark.parametrize(
    "words",
    [
        "Yes, 100 units",
        "yes, 14 days",
        "ok, 14 days is fine",
        "looks good",
        "Looks good to me",
        "ok thanks, send it",
        "yes, send that",
        "ok, 97 is right",
    ],
)
def test_a_yes_in_more_words_is_to_the_offer_that_is_shown(vendor, words):
    assert "condition" not in vendor.chat("97 each", words, "yes")
    assert (vendor.offers(), vendor.json("payments")) == (["97.00"], [])


@pytest.mark.parametrize(
    "words",
    [
        ["We accept your offer"],
        ["We accept your offer", "We accept your offer"],
        ["We accept your offer. Lovely weather!", "no"],
        ["Yes, your number is right", "accept"],
        ["Yes, your number is right", "yes", "deal"],
    ],
)
def test_an_acceptance_in_place_of_ones_own_offer_needs_the_word_confirm(vendor, words):
    shown = vendor.chat("97 each", *words, "yes", "ok")
    assert "accept our offer of $89.00 each, in place of your own" in shown
    assert vendor.offers() == []
    vendor.chat("confirm")
    assert vendor.offers() == ["89.00"]


@pytest.mark.parametrize(
    "messages",
    [
        ["88, no VAT included"],
        ["88, no delivery included"],
        ["88, unless costs have gone up"],
        ["88 with no markdown"],
        ["88 with no accruals"],
        ["88 per item, not per set"],
        ["88 a piece, not a set"],
        ["88 for the cheaper set"],
        ["88, to be confirmed"],
        ["We accept, to be confirmed"],
        ["88 with interest"],
        ["88, we cannot do free shipping"],
        ["How do you feel about chipped ones?", "88"],
        ["Why is the markdown so high for chipped ones?", "88"],
        ["200 minimum", "88"],
        ["88, price can move"],
        ["88 for up to 50", "88 all in"],
        ["88 for the old ones", "88, everything included"],
        ["85 + VAT, factory rejects", "88 including VAT"],
        ["85 plus freight. They are chipped.", "88"],
        ["85 + VAT", "85 including shipping"],
    ],
)
def test_no_wording_of_a_condition_is_dropped(vendor, messages):
    vendor.chat(*messages, "confirm", "confirm")
    assert vendor.json("payments") == []
    assert messages[0].rpartition(". ")[2].rstrip(".") in vendor.listed()["summary"]


@pytest.mark.parametrize("answer", ["97 including VAT", "97 all in", "97"])
def test_a_price_for_everything_settles_a_charge(vendor, answer):
    vendor.chat("92 + VAT", answer, "confirm")
    assert vendor.offers() == ["97.00"]


@pytest.mark.parametrize(
    "words",
    [
        "Would you take 96?",
        "96 but I'm flexible",
        "You need to come up to 96",
        "I need more than that. 96.",
        "96 each, in stock",
        "Once again, 96",
        "96, but let's talk",
        "96 minimum",
        "You have to go higher. 96.",
    ],
)
def test_a_plain_offer_is_shown(vendor, words):
    assert "Send this offer? Unit price $96.00" in vendor.chat("Give me a few seconds", words)


@pytest.mark.parametrize(
    "words", ["withdraw my condition", "I take that back", "Ok, forget about the trucking"]
)
def test_a_vendor_withdraws_a_condition_and_the_agent_goes_on(vendor, words):
    assert "Do you withdraw" in vendor.chat("88, you arrange the trucking", words)
    assert vendor.listed()["standing"] == "Needs an operator"
    assert "Send this offer? Unit price $88.00" in vendor.chat("confirm")
    assert "They withdrew the condition" in vendor.listed()["summary"]
    assert "done and paid" in vendor.chat("confirm")


@pytest.mark.parametrize(
    "messages",
    [
        ["withdraw my condition", "cancel", "88"],
        ["withdraw my condition", "88"],
        ["I will not withdraw my condition"],
        ["Forget the trucking, but they are chipped"],
        ["No returns", "Forget the trucking"],
        ["I need a human", "withdraw my condition"],
    ],
)
def test_a_withdrawal_takes_back_no_more_than_was_confirmed(vendor, messages):
    vendor.chat("88, you arrange the trucking", *messages, "confirm", "confirm")
    assert vendor.json("payments") == []


def test_a_wish_about_a_term_is_kept_while_an_operator_is_awaited(vendor):
    shown = vendor.chat("human", "no markdown", "88", "confirm")
    assert "You: confirm\nAgent: What markdown do you propose?" in shown
    assert vendor.offers() == []


def test_a_remark_after_the_terms_are_agreed_is_asked_about_and_the_approver_sees_it(cli):
    vendor = Seat(cli, "buyer.approval_threshold=100")
    assert "set a condition" in vendor.chat("88", "confirm", "They are chipped and have no boxes")
    (approval,) = vendor.json("approvals", "list")
    assert "chipped" in cli("approvals", "show", approval["id"]).stdout
    vendor.chat("no")
    assert "chipped" not in cli("approvals", "show", approval["id"]).stdout
    vendor.chat("They have no lids", "yes")
    assert vendor.listed()["standing"] == "Needs an operator"
