import pytest
from a2a.helpers import new_data_part, new_text_part

from protocol.transports.a2a.words import unpacked, words_of


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"quote": {"unitPrice": 80, "currency": "eur"}}, "unit price: 80 EUR."),
        ({"confirmed": False, "final": False}, "confirmed: the answer is no."),
        ({"offers": [{"price": "80.50"}]}, "price: 80.50."),
    ],
)
def test_data_is_spelt_out_with_its_currency_and_its_refusals(data, words):
    assert words_of([new_data_part(data)]) == words


def test_data_adds_only_to_text_that_has_no_figure():
    data = new_data_part({"price": 80})
    assert words_of([new_text_part("Our quote:"), data]) == "Our quote: price: 80."
    assert words_of([new_text_part("It is $80."), data]) == "It is $80."


def test_text_that_is_an_object_is_data():
    assert unpacked('```json\n{"unit_price": 80}\n```') == "unit price: 80."
    assert unpacked("80") == "80"
