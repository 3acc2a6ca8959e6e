import pytest

from negotiation.reading.reading import Context, Intent
from negotiation.reading.statements import read_statement
from negotiation.reading.verdicts import Verdict, read_verdict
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
        ("The total for 100 pairs is $8,000, delivery included.", 80_00),
        ("The total price is $80.", None),
        ("1-99 units: $91 each\n100-249 units: $84 each\n250+ units: $78 each", 84_00),
        ("They are $88.00 each. For 200 units, I can do $82.00 each.", 88_00),
        ("We have 5,000 units in stock at $80.00 each.", 80_00),
        ("Our minimum order is 500 units at $68.00 each.", None),
        ("We sell by the pallet of 240, at $17,760 per pallet.", None),
        ("Samples are $25 each.", None),
        ("Prices range from $75 to $110 per pair.", None),
        ("~~$96.00~~ $82.00 per unit", 82_00),
        ("Unit price: $82.00\nShipping: $500.00\nGrand total: $8,700.00", 87_00),
        ("100 at $82.00 each, plus $500.00 shipping, $8,700.00 in all.", 87_00),
        ("The price is CAD $115 per pair.", None),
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
    for text in ("accepted: the answer is no.", "Prices are fixed."):
        assert read_statement(text, context).intent is Intent.HOLD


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
        ("Our price is $80.00 each. Would you like to proceed?", Verdict.YES),
        ("Yes, $80.00 is correct, down from our list price of $95.00.", Verdict.YES),
        ("Yes. A 50% deposit ($4,000.00) is due with the order.", Verdict.YES),
        ("Thanks for asking about $80.00 per unit. Sadly the answer is no.", Verdict.NO),
        ("Thanks for your offer of $80.00.", Verdict.UNCLEAR),
        ("I'll need to verify stock before I can confirm.", Verdict.UNCLEAR),
        ("The price is right. Tax and freight will be added.", Verdict.UNCLEAR),
        ("Yes, 80.00 per unit, in euros.", Verdict.UNCLEAR),
        ("Right, 80.00 a unit in Canadian dollars.", Verdict.UNCLEAR),
        ("Yes, $80.00 instead of the usual $98.00.", Verdict.YES),
        ("Yes. We take $2,400.00 (30%) first.", Verdict.YES),
        ("My supervisor has overruled me, so the deal is off.", Verdict.NO),
        ("Thank you.", Verdict.UNCLEAR),
    ],
)
def test_only_a_yes_to_the_very_terms_confirms_them(text, verdict):
    assert read_verdict(text, AGREED, CLOSING) is verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Thank you for your order!", Verdict.YES),
        ("Order No. 4471 is confirmed.", Verdict.YES),
        ("No worries, your order is confirmed!", Verdict.YES),
        ("Your order is confirmed. It can be cancelled within 24 hours.", Verdict.YES),
        ("Thank you for your order. Unfortunately we have to reject it.", Verdict.NO),
        ("Order received. We only have 60 units, and freight is extra.", Verdict.UNCLEAR),
        ("Before I can place this, what is your shipping address?", Verdict.UNCLEAR),
        ("Error: upstream model returned 429.", Verdict.UNCLEAR),
        ('Our firm offer: $80.00 each. Write "confirm" to place it.', Verdict.UNCLEAR),
        ("", Verdict.UNCLEAR),
    ],
)
def test_an_order_is_taken_only_by_an_answer_with_no_doubt_in_it(text, verdict):
    assert read_verdict(text, AGREED, CLOSING, of_order=True) is verdict


def test_our_own_bid_may_be_repeated_beside_its_price():
    context = Context(**ASKED, list_terms=CLOSING.list_terms, theirs=AGREED)
    text = "We cannot do $80.00 each. Our offer: 100 at $98.92 each, $9,892.00 in all."
    assert read_statement(text, context).unit_price_minor == 98_92
