"""What the interpreter says. Only `order` may sound binding, since a buyer talks to several.

A sentence that names a price names it first, for an agent that takes the first figure that it sees.
"""

import re

from negotiation.reading.reading import Context
from negotiation.text.describe import describe_options
from protocol.acts import Act
from protocol.money import format_money
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS
from protocol.terms import PREPAID, Enquiry, Opening, Terms

GOODBYE = "We will not be buying this time, and have placed no order. Thank you."
CALLED_OFF = "Those are not the terms that were agreed, so please cancel it. We will not pay."
YES_OR_NO = "Please answer yes or no."


def enquiry(asked: Enquiry) -> str:
    (line,) = asked.lines
    where = f", delivered to {asked.destination}" if asked.destination else ""
    when = f" by {asked.need_by}" if asked.need_by else ""
    return (
        f"Hello, this is the purchasing agent of {asked.buyer.name}. We would like to buy "
        f"{line.quantity} units of {line.item}{where}{when}. {price_question(asked.currency)}"
    )


def price_question(currency: str) -> str:
    return f"What is your price per unit in {currency}, with shipping and all charges included?"


def asking_again(context: Context) -> str:
    """It repeats the order, since an agent's question is most often about that."""
    goods = f"It is for {context.quantity} units of {context.item}."
    if context.theirs is None:
        return f"{price_question(context.counted_in)} {goods}"
    price = format_money(context.theirs.unit_price_minor, context.counted_in)
    return f"We offer {price} per unit. If that will not do: {price_question(context.counted_in)}"


def offer(act: Act, terms: Terms, currency: str) -> str:
    """The negotiator's words, less any sentence with another figure, which could be misread."""
    price = format_money(terms.unit_price_minor, currency)
    sentences = re.split(r"(?<=[.!?]) ", act.text)
    words = " ".join([one for one in sentences if not re.search(r"\d", one.replace(price, ""))])
    words = words if price in words else f"We offer {price}. {words}".strip()
    return f"{words} Our offer is per unit, and subject to approval."


def confirmation(opening: Opening, terms: Terms) -> str:
    return (
        f"Please confirm that you can sell at {_terms(opening, terms)}. Is that correct? "
        "This is not an order: a person has yet to approve it."
    )


def order(opening: Opening, terms: Terms) -> str:
    reference = terms.po_number or opening.session_id.partition("-")[0]
    return (
        f"We accept, and place our order at {_terms(opening, terms)}. "
        f"Our reference is {reference}. Please confirm it."
    )


def _terms(opening: Opening, terms: Terms) -> str:
    price, total = [
        format_money(one, opening.currency) for one in (terms.unit_price_minor, terms.total_minor)
    ]
    options = {PAYMENT_TERMS: terms.payment_terms, DELIVERY_DAYS: str(terms.delivery_days)}
    if terms.payment_terms == PREPAID:
        options[PAYMENT_TERMS] = "in_advance"
    return (
        f"{price} per unit, for {terms.quantity} units of {opening.item}: {total} in total with "
        f"nothing added, {describe_options(options)}"
    )
