import pytest

from negotiation.reading.reading import Context, Intent
from negotiation.reading.statements import Verdict, read_statement, read_verdict
from protocol.rulebook import SUPPLIER
from tests.world import priced

ASKED = {"side": SUPPLIER, "item": "Jeans", "currency": "USD", "quantity": 100}
AGREED = priced(80_00, 100, item="Jeans")
CLOSING = Context(**ASKED, list_terms=priced(100_00, 100, item="Jeans"))


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("Selvedge denim jeans are $104.00 each. Make me an offer.", 104_00),
        ("The total for 100 is $9,500.", 95_00),
        ("Sure! Our price is **$98.50 per unit** ($9,850.00 total), net 30.", 98_50),
        ("$90 each plus $200 shipping", None),
        ("They are €90.00 each.", None),
        ("Between $80 and $90 each.", None),
        ("How many do you need?", None),
    ],
)
def test_a_price_is_taken_only_where_the_figures_agree(text, price):
    assert read_statement(text, Context(**ASKED)).unit_price_minor == price


@pytest.mark.parametrize("text", ["We don't sell that.", "We are out of stock."])
def test_a_refusal_of_the_enquiry_is_leaving(text):
    assert read_statement(text, Context(**ASKED)).intent is Intent.LEAVE


def test_refusing_an_offer_is_not_leaving():
    context = Context(**ASKED, mine=CLOSING.list_terms, theirs=AGREED)
    assert read_statement("We cannot accept that.", context).intent is Intent.HOLD


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes, that is correct.", Verdict.YES),
        ("Confirmed: 100 units at $80.00 each, total $8,000.00.", Verdict.YES),
        ("Order #12345 placed. Thank you!", Verdict.YES),
        ("Yes, with no extra charges. I understand that this is not an order yet.", Verdict.YES),
        ("No, that's not right.", Verdict.NO),
        ("We cannot do $80.00.", Verdict.NO),
        ("Thanks. Sorry, we're out of stock.", Verdict.NO),
        ("Actually the price is now $99.00 per unit.", Verdict.OTHER_PRICE),
        ("Confirmed at $80.00, plus a $500 handling fee.", Verdict.OTHER_PRICE),
        ("Sold: 100 at $80.00. Total $9,000.00.", Verdict.OTHER_PRICE),
        ("Yes, €80.00 each.", Verdict.OTHER_PRICE),
        ("Yes, but shipping is extra.", Verdict.UNCLEAR),
        ("Yes, 50 units at $80.00.", Verdict.UNCLEAR),
        ("Did you mean $80.00?", Verdict.UNCLEAR),
        ("Let me think about that.", Verdict.UNCLEAR),
    ],
)
def test_only_a_yes_to_the_very_terms_confirms_them(text, verdict):
    assert read_verdict(text, AGREED, CLOSING) is verdict
