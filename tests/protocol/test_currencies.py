from decimal import Decimal

import pytest

from negotiation.reading.numerals import clauses_of
from negotiation.text.facts import Facts
from negotiation.text.sanitizer import objection
from protocol.currencies import COMMON, all_currencies
from protocol.exchange import NoRateError, convert_price, convert_total
from protocol.money import format_money, to_decimal
from scenarios.amounts import currency_in, parse_amount, parse_price

RATES = {"EUR": Decimal("1.0850"), "GBP": Decimal("1.27"), "JPY": Decimal("0.0067")}


def test_the_common_currencies_have_the_standards_decimals():
    from iso4217 import Currency

    assert all(one.places == Currency(code).exponent for code, one in COMMON.items())
    assert {one.places for one in all_currencies().values()} == {0, 2, 3, 4}


@pytest.mark.parametrize(
    ("code", "written", "plain"),
    [
        ("USD", "$1,234.50", "1234.50"),
        ("JPY", "¥123,450", "123450"),
        ("KWD", "KWD 123.450", "123.450"),
        ("CLF", "CLF 12.3450", "12.3450"),
    ],
)
def test_an_amount_has_its_currencys_decimals(code, written, plain):
    assert (format_money(123450, code), str(to_decimal(123450, code))) == (written, plain)


@pytest.mark.parametrize("code", [*COMMON, "BHD", "SEK", "CLP", "CLF"])
def test_files_the_reader_and_the_sanitizer_take_what_is_printed(code):
    written, names = format_money(8850, code), all_currencies()[code].names
    for amount in (written, *(f"{to_decimal(8850, code)} {name}s" for name in names)):
        assert parse_amount(amount, code) == 8850
        (clause,) = clauses_of(amount.lower())
        assert code in clause.figures[0].currencies
        assert objection(f"We can do {amount}.", Facts((8850,), (), (), code)) is None
        assert objection(f"We can do {amount}.", Facts((88500, 885), (), (), code)) == "figure"


@pytest.mark.parametrize("amount", ["88 ¥", "88 yuan", "sek 88", "88 dinars", "88 zł"])
def test_a_price_in_another_currency_is_not_taken_for_ours(amount):
    (clause,) = clauses_of(amount)
    assert "USD" not in (clause.figures[0].currencies or ["USD"])


@pytest.mark.parametrize("text", ["try 88", "all 88", "88 kgs"])
def test_a_word_is_not_taken_for_a_code(text):
    assert next(clauses_of(text)).figures[0].currencies == ()


@pytest.mark.parametrize(
    ("text", "code", "minor"),
    [
        ("1,500", "JPY", 1500),
        ("\uffe51,500", "JPY", 1500),
        ("1,500円", "JPY", 1500),
        ("0.5", "JPY", Decimal("0.5")),
        ("1.250", "KWD", 1250),
        ("1,250.500", "KWD", 1250500),
        ("1 250,50 kr", "SEK", 125050),
    ],
)
def test_a_price_is_read_by_its_currencys_habits(text, code, minor):
    assert parse_price(text, code) == minor


def test_yen_have_no_cents():
    with pytest.raises(ValueError, match=r"fraction of a yen.* no decimal places"):
        parse_amount("10.50", "JPY")


def test_a_shared_sign_is_ours_or_else_the_only_likely_one():
    assert [currency_in("$5", own) for own in ("CAD", "EUR")] == ["CAD", "USD"]
    assert currency_in("CAD $5", "USD") == "CAD"
    assert currency_in("¥5", "USD", RATES) == "JPY"
    with pytest.raises(ValueError, match="could be in CNY or JPY"):
        currency_in("¥5", "USD")


def test_conversion_goes_through_dollars_and_rounds_once():
    assert convert_price(790, "GBP", "USD", RATES) == 1003
    assert convert_price(790, "GBP", "EUR", RATES) == 925
    assert convert_price(790, "GBP", "JPY", RATES) == 1497
    assert convert_price(3, "JPY", "USD", RATES) == Decimal("2.01")
    assert convert_total(100, "EUR", "USD", RATES) == 109
    with pytest.raises(NoRateError, match=r"exchange_rates: \{CHF: RATE\}"):
        convert_price(790, "GBP", "CHF", RATES)
