import pytest

from negotiation.reading.numerals import clauses_of
from negotiation.sanitizer import Facts, objection
from protocol.currencies import CURRENCIES, UNTRADED
from protocol.money import format_money
from scenarios.amounts import parse_amount


@pytest.mark.parametrize("code", CURRENCIES)
def test_an_entry_is_enough_for_files_the_reader_and_the_sanitizer(code):
    written, spoken = format_money(8850, code), f"88.50 {CURRENCIES[code].name}s"
    assert parse_amount(written, code) == 8850
    for amount in (written, spoken):
        (clause,) = clauses_of(amount.lower())
        assert code in clause.figures[0].currencies
        assert objection(f"We can do {amount}.", Facts((8850,), (), (), code)) is None


@pytest.mark.parametrize("mark", UNTRADED.split()[:3])
def test_a_price_in_another_currency_is_not_taken_for_ours(mark):
    (clause,) = clauses_of(f"88 {mark}")
    assert clause.figures[0].currencies == ("other",)
