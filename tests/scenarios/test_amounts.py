from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protocol.currencies import all_currencies
from protocol.money import MAX_AMOUNT_MINOR, format_money
from scenarios.amounts import AmbiguousNumberError, parse_amount, parse_count, parse_ratio


@pytest.mark.parametrize(
    ("text", "minor"),
    [
        ("88", 8800),
        ("88.1", 8810),
        (".5", 50),
        ("$88.00", 8800),
        ("US$ 88", 8800),
        ("$88 usd", 8800),
        ("USD 5,000.00", 500000),
        ("88,50", 8850),
        ("1.234,56", 123456),
        ("1\u202f234,56", 123456),
        ("1'234.56", 123456),
        ("1,00,000", 10000000),
        ("1.000.000", 100000000),
        ("0.500", 50),
        ("010", 1000),
        ("9.80E+00", 980),
        ("1.250E+00", 125),
        ("12.299999999999999", 1230),
    ],
)
def test_an_amount_is_read_as_typed(text, minor):
    assert parse_amount(text, "USD") == minor


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("88.0051", "fraction of a cent"),
        ("0.001", "fraction of a cent"),
        ("0.0000000001", "fraction of a cent"),
        ("-5", "negative"),
        ("($5.00)", "negative"),
        ("€88", "not in USD"),
        ("88 EUR", "not in USD"),
        ("C$88", "not in USD"),
        ("88 JPY", "not in USD"),
        ("10k", "not an amount"),
        ("80-90", "not an amount"),
        ("nan", "not an amount"),
        ("1,23,4", "not a number"),
        (".", "not a number"),
        ("1000000000000.01", "over the limit"),
        ("9" * 5000, "not an amount"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_amount_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_amount(text, "USD")


def test_two_readings_are_settled_only_by_a_decimal_mark():
    with pytest.raises(AmbiguousNumberError, match=r"1250 or 1\.25"):
        parse_amount("1,250", "USD")
    assert parse_amount("1,250", "USD", ".") == 125000
    assert parse_amount("1,250", "USD", ",") == 125


@given(st.integers(0, MAX_AMOUNT_MINOR), st.sampled_from(sorted(all_currencies())))
def test_every_printed_amount_reads_back_with_either_decimal_mark(minor, currency):
    printed = format_money(minor, currency)
    assert parse_amount(printed, currency) == minor
    assert parse_amount(printed.translate(str.maketrans(".,", ",.")), currency, ",") == minor


@pytest.mark.parametrize("text", ["0", "11", "2.5", "$3", "3 boxes"])
def test_a_count_is_whole_bare_and_in_range(text):
    with pytest.raises(ValueError, match="whole number from 1 to 10"):
        parse_count(text, 1, 10)


def test_a_ratio_is_a_fraction_or_a_percentage():
    assert {parse_ratio(text) for text in ("0.8", "0,8", "80%", "80 %")} == {Decimal("0.8")}
    with pytest.raises(ValueError, match="at most 1"):
        parse_ratio("80")
