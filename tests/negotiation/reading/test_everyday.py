"""Messages as people type them, about goods listed at 200, with 180 asked and 150 bid."""

import pytest
from msgspec.structs import replace

from negotiation.reading.coded import read
from negotiation.reading.reading import Context, Intent
from protocol.rulebook import Side
from tests.world import priced

ASK, BID, LISTED = (priced(price * 100, 1) for price in (180, 150, 200))
SELLER = Context(side=Side.SUPPLIER, quantity=1, mine=ASK, theirs=BID, list_terms=LISTED)
BUYER = replace(SELLER, side=Side.BUYER, mine=BID, theirs=ASK)
# Before anyone has named a price.
LISTER = replace(SELLER, mine=None, theirs=None)
BROWSER = replace(BUYER, mine=None, theirs=LISTED)
# The reader is given only the list price.
UNTOLD = replace(BROWSER, theirs=None)


def heard(context, text):
    reading = read(text, context)
    minor = reading.unit_price_minor
    return "asks" if reading.question else reading.intent, minor and minor / 100


@pytest.mark.parametrize(
    ("context", "text", "price"),
    [
        (BUYER, "I'd like to buy your desk for 160", 160),
        (BUYER, "money is tight, i only have $155", 155),
        (SELLER, "price has to be 175", 175),
        (SELLER, "cant go lower then 175", 175),
        (SELLER, "ill come down a dollar", 179),
        (BUYER, "It's a 2014 and I'd be driving 90 miles, so would 160 work?", 160),
        (BUYER, "180 is kind of steep for a 12 year old bike how about 165", 165),
        (BUYER, "The shop sells them for 170. I could manage 160.", 160),
        (BUYER, "no 155", 155),
        (BUYER, "I can do 5 more", 155),
        (BUYER, "Shall we meet in the middle?", 165),
        (BROWSER, "You have it listed at 200, any chance of 60$?", 60),
        (LISTER, "It holds 64gb and I'm selling it for 200", 200),
        (SELLER, "I was hoping for 190 but I'd let it go for 170", 170),
        (SELLER, "no thats not enough i could come down to 175", 175),
        (SELLER, "I'll knock $10 off and sell it at 170", 170),
        (SELLER, "Can you come up another 10?", 160),
        (SELLER, "It's yours for 170, and it was 400 new.", 170),
        (SELLER, "hmm...172", 172),
        (SELLER, "You seem like a nice person, I can do 165.", 165),
    ],
)
def test_the_price_is_picked_out_from_what_surrounds_it(context, text, price):
    assert heard(context, text) == (Intent.OFFER, price)


@pytest.mark.parametrize(
    ("context", "text"),
    [
        (BUYER, "I'll give you 160 if you help me carry it downstairs."),
        (BUYER, "Can you do 160? Somebody would have to bring a pallet jack."),
        (SELLER, "If your brother fetches it 160 suits me."),
        (SELLER, "160 with a 50 deposit"),
        (BUYER, "160 if you pay for shipping"),
        (SELLER, "I'd take 160. I'll throw in a lock for $5."),
    ],
)
def test_an_errand_or_a_condition_is_kept_beside_its_price(context, text):
    reading = read(text, context)
    assert (reading.unit_price_minor, bool(reading.outside + reading.remarks)) == (160_00, True)


def test_who_pays_a_charge_is_a_condition_beside_the_price():
    reading = read("170 if you pay for shipping", SELLER)
    assert (reading.unit_price_minor, reading.outside) == (170_00, ("170 if you pay for shipping",))


@pytest.mark.parametrize(
    ("context", "text"),
    [
        (BUYER, "My cousin sold his for 170."),
        (BUYER, "I can get a new one for 190."),
        (BUYER, "I'd need to spend about $80 on new tyres."),
        (BUYER, "For 180 I might as well buy new."),
        (BUYER, "180? Ouch."),
        (BUYER, "I can give you $100 now and the rest next week."),
        (BUYER, "I'll pay $60 for delivery."),
        (BUYER, "I'd have to hire a van for $80."),
        (SELLER, "I could get 170 from a dealer."),
        (SELLER, "I'd like to take 150 but I can't."),
        (SELLER, "The battery alone is $160."),
        (SELLER, "The shelf holds up to 170."),
        (SELLER, "I'd rather keep it than sell it for 150."),
        (SELLER, "I can't sell a 2 year old bike for 160."),
        (SELLER, "Other shops charge 20% more."),
        (SELLER, "I can deliver for $70."),
        (SELLER, "Shipping takes 4 more days."),
        (SELLER, "The cover lasts 2 more years."),
        (SELLER, "I can get 5 more."),
        (SELLER, "5 more"),
        (SELLER, "There is a scratch in the middle."),
        (SELLER, "I can meet you halfway to save you the drive."),
        (SELLER, "170 for the red one and 160 for the blue"),
        (SELLER, "I can take 150 today, but tomorrow I won't go below 170."),
        (SELLER, "170 if you collect, if not then 180"),
        (BUYER, "I could do 155 this week but 170 if you wait"),
        (BUYER, "I'll pay 160 for the first 3 months"),
        (BUYER, "Can I give you 155 to hold it?"),
        (BUYER, "I can bring 155 and work off the rest"),
        (BUYER, "Something under 170 would suit me"),
        (BUYER, "Can you drop the cleaning fee to 155?"),
        (BUYER, "180 sounds better. Is there parking?"),
        (BUYER, "Could you take 10% off?"),
        (BUYER, "would you do 1 60"),
        (BROWSER, "I'm interested in the desk for 200, can you tell me more?"),
        (SELLER, "I can sell you just the frame for 160"),
        (SELLER, "I'll give you 10% off your next order"),
        (SELLER, "Utilities come to about 160"),
        (SELLER, "I think I would need 90 from you"),
        (SELLER, "I'll take 2"),
        (SELLER, "Similar ones start at 190"),
        (LISTER, "120"),
        (replace(LISTER, list_terms=priced(2100_00, 1)), "2009"),
        (replace(LISTER, list_terms=priced(9000_00, 1)), "It has done just 8k miles"),
    ],
)
def test_a_figure_that_may_be_no_offer_is_never_given_as_one(context, text):
    intent, price = heard(context, text)
    assert (price, intent is Intent.ACCEPT) == (None, False)


@pytest.mark.parametrize(
    ("context", "text", "price"),
    [
        (SELLER, "Deal. See you at 6.", None),
        (SELLER, "ok that'll work", None),
        (SELLER, "I would be willing to accept that offer.", None),
        (SELLER, "It's less than I wanted, but I'll take it.", None),
        (SELLER, "Sounds good. When can you pick it up?", None),
        (SELLER, "Sold at 150", 150),
        (SELLER, "Yes", None),
        (BUYER, "Wonderful! It will look lovely in the hall.", None),
        (SELLER, "I can't argue with that", None),
        (SELLER, "I can do that. Do you want to come get it tonight?", None),
        (BUYER, "It's a bit steep but I really need it, so I'll take it.", None),
        (SELLER, "I will accept your offer of $150", 150),
        (SELLER, "I suppose I can live with that", None),
        (BUYER, "Great, I'll be there in an hour", None),
        (replace(BUYER, mine=ASK), "Awesome, my son will love it", None),
        (UNTOLD, "Okay, that seems fair to me", None),
        (UNTOLD, "Sounds good, see you tonight", None),
        (BUYER, "alright 180 then", 180),
        (BUYER, "$180 seems fair, thank you", 180),
    ],
)
def test_a_yes_to_the_offer_is_an_acceptance_and_keeps_a_price_that_it_names(context, text, price):
    assert heard(context, text) == (Intent.ACCEPT, price)


@pytest.mark.parametrize(
    ("context", "text"),
    [
        (SELLER, "do we have a deal"),
        (SELLER, "I hope we have a deal."),
        (SELLER, "Deal if you come today."),
        (SELLER, "Pay the full price and it's yours."),
        (SELLER, "A few dents, but it works fine."),
        (SELLER, "We accept cards and cheques."),
        (SELLER, "Okay, 165"),
        (BUYER, "I'll take it for my first offer."),
        (BUYER, "Deal, with free delivery."),
        (BUYER, "Sounds great does it come with a charger"),
        (BUYER, "Ok, when can I pick it up?"),
        (BROWSER, "Sounds good."),
        (LISTER, "Yes"),
        (SELLER, "Ok, noted. My partner decides these things."),
        (SELLER, "Yes, the charger is in the box."),
        (SELLER, "Deal. Can you meet me halfway?"),
        (BUYER, "I'll take it. Could you deliver tomorrow?"),
        (BUYER, "Deal. Would you take 170 if I pick it up?"),
        (SELLER, "That's a great deal for this bike"),
        (BUYER, "Ok, thanks for your time"),
        (UNTOLD, "Good, thanks"),
        (UNTOLD, "Sounds good. I like the colour"),
    ],
)
def test_a_counter_offer_a_question_or_a_yes_to_something_else_is_no_acceptance(context, text):
    assert heard(context, text)[0] is not Intent.ACCEPT


@pytest.mark.parametrize(
    ("context", "text", "price"),
    [
        (BUYER, "Hmm, that's a little pricey for me.", None),
        (BUYER, "That's more than I was hoping to spend.", None),
        (BUYER, "It's out of my price range, sadly.", None),
        (SELLER, "I don't think I can go that low.", None),
        (SELLER, "That's barely $3 over your last bid. Nope.", None),
        (SELLER, "I'm firm at 180.", 180),
    ],
)
def test_a_refusal_is_a_hold(context, text, price):
    assert heard(context, text) == (Intent.HOLD, price)


@pytest.mark.parametrize(
    "text",
    ["When do you need them?", "No, not a mark on it.", "There's plenty of room on the phone."],
)
def test_talk_of_the_goods_is_no_move(text):
    assert heard(LISTER, text) == (Intent.NONE, None)


def test_a_new_figure_beside_a_refusal_is_never_read_as_the_old_one():
    assert heard(SELLER, "what a joke, 175 take it or leave it")[0] is not Intent.HOLD


def test_a_signature_on_the_same_line_is_no_remark():
    assert read("We can do 175. Regards, Sales Desk", SELLER).remarks == ()
