import json

import pytest

from tests.model_server import Says, model_server


@pytest.mark.parametrize(
    ("text", "options", "unit_price"),
    [
        ("I can't do 85, but 87.50 works", "", "87.50"),
        ("meet me halfway", "", None),
        ("meet me halfway", "--writer-price 95 --other-price $80", "87.50"),
        ("5% off if you prepay", "--list-price 100", "95.00"),
        ("$9,000 for the lot", "", None),
        ("$9,000 for the lot", "--quantity 100", "90.00"),
        ("$90", "--currency eur", None),
    ],
)
def test_the_price_is_a_decimal_string_or_else_a_question(cli, text, options, unit_price):
    reading = json.loads(cli("read-offer", text, *options.split(), "--json").stdout)
    assert reading["unit_price"] == unit_price
    assert (reading["question"] is None) == (unit_price is not None)


def test_rates_are_shown_by_name(cli):
    done = cli("read-offer", "Digital 2%", "--rate", "Digital accrual", "--rate", "markdown")
    assert "digital accrual  2%" in done.stdout


@pytest.mark.parametrize(
    "option", ["--side broker", "--quantity 0", "--other-price lots", "--currency XYZ", "--rate !"]
)
def test_a_bad_option_is_named(cli, option):
    done = cli("read-offer", "90", *option.split())
    assert done.exit_code == 2
    assert option.split()[0] in done.stderr


def test_an_oversized_message_is_bad_input(cli):
    assert cli("read-offer", "9" * 20_001).exit_code == 2


def test_a_model_reads_when_one_is_named(cli, monkeypatch):
    answer = {"intent": "offer", "unclear": False, "unit_price": "91", "terms": []}
    with model_server(monkeypatch.setenv) as server:
        server.will(Says(answer | {"urgent": True, "mood": "warm"}))
        done = cli("read-offer", "91 would see us right", "--model", "claude-haiku-5-5", "--json")
    assert json.loads(done.stdout).items() >= {"unit_price": "91.00", "urgent": True}.items()


def reading_of(cli, text):
    prices = ("--writer-price", 95, "--other-price", 80, "--quantity", 100)
    return json.loads(cli("read-offer", text, *prices, "--json").stdout)


@pytest.mark.parametrize(
    "text",
    [
        "88 for the factory rejects",
        "91 ea. min 250 pcs",
        "91 though we hold just 70 units",
        "ok 91 but u do the haulage",
        "91, 1/10 net 30",
        "91 today only",
        "91, they are not perfect",
        "91 if you take 200",
        "91, delivery normally takes 6 weeks",
        "91, but I have to check with my boss",
        "91, sans livraison",
        "91\nRegards,\nSam\nPS the lids are missing",
        "91\nKind regards,\nSam\nAll prices exclude VAT",
        "91\n>500 units only",
        "We accept. Lids are sold separately.",
    ],
)
def test_what_is_said_beside_a_price_is_never_dropped(cli, text):
    reading = reading_of(cli, text)
    assert reading["outside"] or reading["question"]


@pytest.mark.parametrize(
    ("text", "intent", "unit_price"),
    [
        ("97 each", "offer", "97.00"),
        ("I can do 92, best I can do", "offer", "92.00"),
        ("Hi Sam, how about $88? Thanks!", "offer", "88.00"),
        ("92 if that works for you, but I can't go any lower", "offer", "92.00"),
        ("Our costs have gone up, so we need 94 per unit", "offer", "94.00"),
        ("If you can cough up 86, it's a deal", "offer", "86.00"),
        ("Sold at $80.", "accept", "80.00"),
        ("We can do that.", "accept", None),
        ("That's just 3 dollars over your last offer. No.", "hold", None),
        ("The lease runs 2 more years.", "none", None),
        ("We accept cheques.", "none", None),
        ("It has a pull out tray.", "none", None),
        ("plz ring me", "human", None),
    ],
)
def test_a_plain_message_is_read_with_nothing_left_over(cli, text, intent, unit_price):
    reading = reading_of(cli, text)
    assert (reading["intent"], reading["unit_price"]) == (intent, unit_price)
    assert (reading["outside"], reading["question"]) == ([], None)


def test_picking_goods_up_does_not_put_the_price_up(cli):
    assert reading_of(cli, "If you pick them up $86 is fine")["unit_price"] == "86.00"


def test_a_price_before_tax_gets_a_question_about_tax(cli):
    assert "tax" in reading_of(cli, "91 excl VAT")["question"]
