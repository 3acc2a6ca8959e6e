"""Charges and conditions that ride on a price, and that no term of a deal can hold."""

import re

from negotiation.reading.numerals import Clause, Numeral, Unit
from negotiation.reading.patterns import either, phrases, within

ALL_IN = (
    "There is a charge, condition or figure in that which I cannot put in an offer. "
    "What is your price per unit for this order, with everything included?"
)
TAX = "An offer has no line for tax. What is your price per unit, with VAT or other tax included?"
PART_PAYMENT = "I cannot split a payment. What price per unit do you propose, paid all at once?"
QUESTIONS = (ALL_IN, TAX, PART_PAYMENT)

CHARGE = either(r"""
    freight; shipping; delivery; postage; carriage; transport; handling; packaging; packing
    insurance; tax(?:es)?; vat; gst; dut(?:y|ies); tariffs?; customs; set.?up; tooling; pallets?
    samples?; crating; fees?; (?<!we )(?<!i )(?<!ly )(?:sur)?charges?
""")
_A_CHARGE = phrases(CHARGE)
_ON_TOP = phrases(rf"""
    ex.?works; exw; fob; surcharges?; (?:excl\w*|not includ\w+){within(3)}{CHARGE}
    {CHARGE}{within(3)}(?:excluded|not included)
    (?:ex|before|without|extra|additional|add){within(3)}{CHARGE}
    {CHARGE}{within(4)}(?:extra|additional|another|on top|added)
    {CHARGE}{within(4)}(?:separate\w*|at cost|appl(?:y|ies)|on you)
    (?:need|want){within(2)}{CHARGE} (?:covered|paid); no {CHARGE}(?: is)? included
""")
_ADDED = rf"(?:(?!(?:i|we|you|it|net|free) )\w+ ){{0,2}}(?:\W?\d|{CHARGE})"
_PLUS = re.compile(rf"(?:\bplus\b|\+) ?(?={_ADDED})(.{{0,40}})")
_FOR_A_CHARGE = re.compile(rf"(?:for |in )?(?:the )?{CHARGE}$")
_SERVICE = phrases(
    rf"{CHARGE}; deliver; ship; gas; throw in; include; install; for an? (?:extra|additional)"
)
_WAIVED = phrases(r"(?:no|nothing|without)(?: any)? (?:extra|additional|surcharges?)(?: \w+)?")
_INCLUDED = phrases(r"(?<!not )(?:includ\w+|incl|inclusive); delivered; all.in; landed")
_HISTORY = phrases(
    r"rose; risen; (?:gone|went|is|are) up; increased; was; were; last \w+; paid; free"
)
_MINIMUM = phrases(r"moq; min(?:imum)?\.? (?:order|quantity|purchase|run)s?; order minimum")
# A fraction such as 1/2 has become "date" by now.
_PART = either(
    r"half; third; quarter; part(?:ly|ial|ially)?; some; portion; date; (?<!100)(?<!100 )%"
)
_DUE = either(r"up.?front; (?:in )?advance; pre-?pa\w+; on (?:delivery|order)")
_PART_PAYMENT = phrases(rf"""
    %{within(2)}(?:deposit|down); (?:deposit|down.?payment){within(3)}\S+%
    (?:rest|balance|remainder){within(2)}(?:on|in|at|after|later|next)
    {_PART}(?: (?:of|the|it|total|order|money|is|be|paid|payable|due|payment)){{0,4}} {_DUE}
""")
# A bare number that dates or labels something is no amount.
MONTH = either("jan; feb; mar(?!k|g); apr; may; jun; jul; aug; sep; oct; nov; dec") + r"[a-z]*"
_LABEL_BEFORE = phrases(rf"(?:{MONTH}|po|ref|sku|model|invoice|item|ext|as of|since|in|by)\W*$")
_LABEL_AFTER = re.compile(
    rf"(?:{MONTH}|st|nd|rd|th|[ap]m|o'clock|years?|hours?|minutes?|moves|times)\b"
)


def splits_the_payment(clause: Clause) -> bool:
    return bool(_PART_PAYMENT.search(clause.text))


def adds_a_charge(clause: Clause) -> bool:
    """With or without a figure, as in "freight extra"."""
    return bool(_ON_TOP.search(_WAIVED.sub("", clause.text)))


def question_about(charge: Clause) -> str:
    return TAX if re.search(r"\b(?:vat|gst|tax(?:es)?)\b", charge.text) else ALL_IN


def additions(clause: Clause) -> list[str]:
    """What follows each "plus"."""
    return _PLUS.findall(clause.text)


def is_all_in(clauses: list[Clause]) -> bool:
    return any(_INCLUDED.search(clause.text) for clause in clauses)


def prices_a_charge(clause: Clause) -> bool:
    """As "shipping is $200" does, and "shipping rose 10%" does not."""
    return bool(_A_CHARGE.search(clause.text)) and not _HISTORY.search(clause.text)


def is_for_a_charge(figure: Numeral) -> bool:
    """As in "200 freight"."""
    return bool(_FOR_A_CHARGE.match(figure.after))


def buys_a_service(clause: Clause) -> bool:
    """Whether "$10 more" in it would pay for something beside the goods."""
    return bool(_SERVICE.search(clause.text))


def is_a_share(figure: Numeral, clause: Clause) -> bool:
    """As in "2% of the sales"."""
    is_of = figure.unit is Unit.PERCENT and figure.after.startswith("of ")
    return is_of and not _HISTORY.search(clause.text)


def is_a_minimum(figure: Numeral) -> bool:
    near = " ".join(figure.before.split()[-5:])
    is_named = _MINIMUM.search(near) or _MINIMUM.match(figure.after)
    return bool(is_named) and figure.unit in (Unit.BARE, Unit.COUNT, Unit.MONEY)


def is_an_amount(figure: Numeral) -> bool:
    if figure.unit is Unit.BARE:
        return not (_LABEL_BEFORE.search(figure.before) or _LABEL_AFTER.match(figure.after))
    return figure.unit in (Unit.MONEY, Unit.PERCENT)
