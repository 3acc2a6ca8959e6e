"""All that a client is told: fixed sentences, with public listings and the signed terms in them."""

from collections.abc import Sequence

from directory.listing import Listing
from negotiation.text.describe import describe, describe_goods
from protocol.a2cn import timestamp
from protocol.acts import Act
from protocol.money import format_money
from protocol.options import DELIVERY_DAYS
from protocol.rulebook import ACCEPT, HOLD
from protocol.session import Session
from protocol.terms import Terms
from protocol.text import MAX_TEXT_CHARACTERS
from settlement.orders.order import Order

MOST_NAMED = 5

NOT_READ = (
    f"I did not read that: I take up to {MAX_TEXT_CHARACTERS:,} characters of plain text, about an "
    "order."
)
SHORT_CONTEXT = (
    "Anybody who guesses your contextId can speak for you: use a long, random one, or none."
)
KEEP_CONTEXT = "Send this reply's contextId with each further message."
TOO_MANY = "This conversation has reached its limit. Begin another, with no contextId."
REPEATED = "I have answered that message before, and did nothing more."
ONE_AT_A_TIME = "I take one item and one quantity at a time. Which shall we begin with?"
NO_ADDING = "An order is for one item. Finish this one, or walk away, and then ask for the next."
WHOLE_NUMBER = "Give the quantity as a whole number, from 1 to 1,000,000,000."
WHERE_TO = "Where is it to be delivered? Name the country or region."
NOT_THERE = "I know of no such place among those that we deliver to."
NOBODY = "I am an automated agent, and cannot bring a person into this conversation."
NO_REASONS = "I cannot go into the reasons for our prices."
NO_CONDITIONS = (
    "I can bargain only over the price, and can agree to no other condition, so I made no move."
)
UNREAD = "I could not use all that you wrote, and only the terms that I state apply."
NOT_UNDERSTOOD = "I found no offer in that, and no question that I can answer."
OVER_THE_ASK = (
    'That is more than we ask. For another quantity write "200 units", and for a total '
    '"8,000 for the lot".'
)
NO_MORE_ROUNDS = 'The bargaining is over. To begin afresh, write "start again".'
NO_BID_YET = "I can move only in answer to an offer."
WITHDRAWN = "Our last offer is withdrawn."
SAY_CONFIRM = "Nothing is ordered yet."
LEFT = "This negotiation has ended, and nothing is ordered."
WE_LEFT = "We cannot go on with this negotiation, and nothing is ordered."
BEGIN_AGAIN = 'Write "start again", or name an item and a quantity.'
WAITING = (
    'We cannot answer that yet: {}. Write "status" later, in this conversation, or "walk away".'
)
WAITS_FOR = {"pending": "a person has to approve it", "unavailable": "our catalogue is down"}
NO_FURTHER_ORDER = "That negotiation has ended, with no further order."
EARLIER_STANDS = "Your earlier order, {}, stands."
CONTACT_LATER = "I take a contact only once there is an order."
CONTACT_KEPT = "I have put that with your order."
CANNOT_CANCEL = "It is paid for or delivered, so I cannot cancel it."
NOT_OPENED = {
    "out_of_stock": "We cannot fill that quantity just now. You could ask for fewer.",
    "not_sold": "We do not sell that just now.",
    "busy": "We are too busy to take a new enquiry. Ask again later.",
    "unavailable": "We cannot reach our catalogue. Ask again later.",
}


def welcome(listings: Sequence[Listing]) -> str:
    first = listings[0]
    example = f"How much for {_least(first):,} units of {first.item}?"
    return (
        f"This is the automated sales agent of {first.supplier}. At list prices, in "
        f"{first.currency} only, we sell: {_priced(listings)}. Name an item and a quantity, as "
        f'in "{example}", and then make me an offer.'
    )


def which(listings: Sequence[Listing], more: int) -> str:
    if listings[1:]:
        return f"Which do you mean? {_priced(listings, more)}. Give its name, one item at a time."
    return f"The nearest that we sell is {_priced(listings)}. Do you mean that?"


def how_many(listing: Listing) -> str:
    breaks = [
        f"{format_money(price, listing.currency)} from {least:,}"
        for least, price in sorted(listing.tariff.breaks)[:MOST_NAMED]
    ]
    price = ", ".join([_priced([listing]), *breaks])
    return f"Our list price, in {listing.currency}: {price}. {_sold(listing)}How many do you want?"


def misfit(listing: Listing, quantity: int) -> str:
    """Why the item's public tariff rules this quantity out, if it does."""
    tariff = listing.tariff
    goods = tariff.price_minor(listing.list_price_minor, quantity) * quantity
    if tariff.fit(quantity) == quantity and goods >= tariff.min_order_minor:
        return ""
    return f"We cannot sell {quantity:,} of {listing.item}. {_sold(listing)}How many do you want?"


def answer_to_bid(session: Session) -> str:
    bid, reply = session.acts[-2:]
    is_renewal = any(act.firm for act in session.acts[:-1])
    if bid.terms is None or bid.move is ACCEPT or is_renewal:
        return ""
    price = format_money(bid.terms.unit_price_minor, session.opening.currency)
    outcome = {ACCEPT: "and we agree", HOLD: "and we stay where we were"}
    return f"You offered {price} each, {outcome.get(reply.move, 'which we cannot do')}."


def offer(session: Session, terms: Terms) -> str:
    left = session.opening.rounds - session.round
    rounds = (
        f"{left} {'more ' * bool(session.acts)}offers"
        if left > 1
        else "one more offer, and our answer is final"
    )
    return (
        f"Our {'offer' if session.acts else 'list price'}: {_terms(terms, session)}. "
        f'Write "accept", name your own price for each, or "walk away". You can make {rounds}.'
    )


def firm_offer(session: Session, act: Act, now: int) -> str:
    assert act.terms is not None
    held = (
        f"The goods are held for you until {timestamp(act.expires_at)}."
        if now <= act.expires_at
        else "The goods are no longer held, so I will first check that we still have them."
    )
    return (
        f"Our {'firm' if act.move is ACCEPT else 'final'} offer: {_terms(act.terms, session)}. "
        f"These are all the terms, and nothing else that was written is part of them. {held} "
        'Write "confirm" to place this binding order, or "walk away".'
    )


def order(session: Session, sale: Order, how_to_pay: str) -> str:
    said = f"Its reference is {sale.id}: {_terms(sale.deal.terms, session)}."
    if sale.closed is not None:
        return f"Your order has ended, and nothing more will be delivered. {said}"
    if not sale.is_unpaid:
        return f"Your order is placed, and paid for. {said}"
    ask = f"Ask {session.opening.supplier.name} for an invoice, quoting the reference."
    lapse = f" Unpaid, it lapses at {timestamp(sale.lapses_at)}." if sale.lapses_at else ""
    return (
        f"Your order is placed. {said} No payment is taken in this conversation. "
        f"{how_to_pay or ask}{lapse} So that we can reach you and deliver, write "
        '"contact:" and then your name, address and email. To end it, write "cancel the order".'
    )


def _terms(terms: Terms, session: Session) -> str:
    currency = session.opening.currency
    each, shipping, total = (
        format_money(amount, currency)
        for amount in (terms.unit_price_minor, terms.shipping_minor, terms.total_minor)
    )
    plus = f"plus {shipping} for shipping" if terms.shipping_minor else "with shipping included"
    others = describe(terms, dict.fromkeys([DELIVERY_DAYS, *terms.options]))
    place = f", to {terms.destination}" * bool(terms.destination)
    return (
        f"{describe_goods(terms.lines)} at {each} each, {plus}, {total} in all ({currency}); "
        f"{others}{place}"
    )


def _priced(listings: Sequence[Listing], more: int = 0) -> str:
    named = [
        f"{one.item} at {format_money(one.list_price_minor, one.currency)} each"
        for one in listings[:MOST_NAMED]
    ]
    more += len(listings) - len(named)
    return "; ".join(named) + f"; and {more:,} more" * bool(more)


def _least(listing: Listing) -> int:
    tariff = listing.tariff
    return -(-max(tariff.min_quantity, 10) // tariff.pack_size) * tariff.pack_size


def _sold(listing: Listing) -> str:
    tariff = listing.tariff
    least = format_money(tariff.min_order_minor, listing.currency)
    rules = [
        *[f"from {tariff.min_quantity:,} up"] * (tariff.min_quantity > 1),
        *[f"in multiples of {tariff.pack_size:,}"] * (tariff.pack_size > 1),
        *[f"in orders of {least} or more"] * bool(tariff.min_order_minor),
    ]
    return f"It is sold {' and '.join(rules)}. " if rules else ""
