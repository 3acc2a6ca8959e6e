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
