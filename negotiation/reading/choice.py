"""Which of a message's amounts is its price, if the message has the shape of one plain offer.

A wrong figure costs more than a question. So the surest amount must be offered in so many words,
leave no other amount unexplained, be the whole price of these goods, and fit those on the table.
"""

import re

from msgspec import Struct

from negotiation.reading.assent import ARRANGING
from negotiation.reading.draft import PRICE
from negotiation.reading.intents import ACCEPT_OR_PROPOSE, refuses
from negotiation.reading.numerals import Numeral
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.price import LEEWAY, WHICH_PRICE
from negotiation.reading.reading import Context, Unclear
from negotiation.reading.stance import PUT_FORWARD, Attitude
from protocol.rulebook import Side

CORRECTION = phrases(
    r"(?:i|we) meant?; make that; scratch that; correction; actually(?=,| \W?\d); typo"
)
_FIRST = r"(?:first|1st|second|2nd|initial)(?: \w+)? (?:week|month|year|quarter|rent|payment)s?"
# What may follow a whole price: its unit, a verdict on it, or the start of another thought.
_SEQUEL = re.compile(
    either(r"""
        $; [^a-z/]; (?:an? |per |/ ?)(?!day|night|week|hour|year|person)\w+; each; ea; apiece
        total; altogether; overall; all; even; flat; firm; final; last; tops; max\w*; min\w*; obo
        cash; dollars?; bucks?; price; offer; net; unit; delivered; landed; out; ok\w*
        is; are; it; sounds?; seems?; works?; suits?; does; do; would; will; could; can; should
        might; be; good; fair; enough; acceptable; reasonable; something; deal; sold; then; instead
        for; with(?:out)?; on; in; at; as; and; or (?!$)\w+; \w+ly
        to (?:you|me|spend|spare|offer|work|get|close|seal|stay|buy|take|start|make|be|help|move)
        (?:in|ex)cl\w*; ex; before; plus; not; no
        i; we; you; your; that; this; the; my; our; what; how; when; given; considering; due; seeing
        maybe; lowest; best; right; now; today; tonight; tomorrow; here; please; pls; thanks?; sir
        man; just; only; too; after; again
    """)
    + "(?![a-z])"
)
# A step must be off the price, and not off the deposit or the next order.
_STEP_SEQUEL = re.compile(
    r"(?:price )?(?:\w+ ?)??(?:(?:of|on|from|than|to) )?(?:(?:the|my|our|your) )?"
    + either(r"""
        $; (?:\w+ )?(?:price|offer|bid|list\w*|asking|quote); \W?\d; it; that; each; per; an? unit
        for (?:you|it|me|cash|this|that|the order); and; then; today; please; instead; as; is; would
    """)
    + "(?![a-z])"
)
# Anywhere in the message, these say that the figure is not all of the price, or not the only one.
_NOT_THE_WHOLE = phrases(rf"""
    after that; thereafter; (?:otherwise|or|if not|else),?{within(5)}(?:full|asking|list) price
    the (?:rest(?! of)|remainder|remaining|balance); rest of the (?:money|cash); owe you
    (?:for|up|off|cover|pay) the difference; (?:half|part|some|more|other \S+) (?:now|later|next)
    (?:in|as a|on) trade; trade.in; (?<!else )(?<!nothing )to trade; barter; no wait; refund
    cash ?back; reimburse\w*
    (?:more|higher|extra|lower|less) (?:if|depending); {_FIRST}{within(2)}(?:off|half)
    off{within(3)}{_FIRST}
""")
_LEVY = either("deposit; fees?; utilities; parking; bill; pet rent")
_OTHER = either("matching; (?:an)?other; smaller; bigger; larger; older; different; extra; spare")
# In the figure's own clause, these say that it is for other goods, or for some of the time.
_FOR_SOMETHING_ELSE = phrases(rf"""
    a single; one of; (?:just|only|for) (?:one|1)(?! (?:year|month|bed\w*|of a kind))
    separately; alone; by itself; the \w+ only; (?:for|buy|sell|take|you) (?:just|only) the
    {_OTHER}(?: \w+){{1,7}} (?:for|at|is) #; for (?:the|an?) {_OTHER}; (?:i|we) also have
    {_LEVY}{within(2)}#; # (?:on|for|towards?) (?:\w+ )?{_LEVY}
    # (?:and (?:my|your)|plus (?:my|your|the)|and then$); (?:payments?|instal+ments?) of
    next (?:week|month|year){within(3)}#; # next (?:week|month|year); # for the first$
    for (?:the |your |my )?{_FIRST}; {_FIRST}{within(3)}#; # (?:the |on the |in the )?{_FIRST}
""")
_A_BOUND = phrases(r"(?:under|below|over|above|(?:less|more|\w+er) th[ae]n|between)$")
_DENIES = phrases("not; no; never; nothing; hardly")
_COMMITS = phrases(r"""
    (?:i|we)(?: \w+){0,2} (?:can|could|will|would|willing|fine|accept|agree|take|need)
    (?:how|what) about
    let us; (?:my|our) \w+; (?:can|could|will|would) (?:we|i|you (?:take|do|go))
    accept; sold; yours; # it is
""")
_WARMER = phrases(
    r"# (?:is|seems|sounds)(?: \w+){0,2} (?:better|closer|tempting|more \w+); to consider #"
)
_WEIGHS = phrases(rf"""
    {_WARMER.pattern}; (?:think about|love to pay|what (?:would|will|do)(?: \w+){{1,4}}) #
    (?:if|before) (?:i|we) (?:pay|spend|take|had|go)(?: \w+)? #; ^if # is
""")
# A figure in a question, or one after which the haggling goes on.
_QUERIED = re.compile(r"\d[^.!?]{0,100}\?|\d.{0,200}\b(?:but|however|though|lower|higher|less)\b")
_WELCOMES = phrases(r"""
    ok\w*; alright; yes; fine; good; great; fair; reasonable; agreeable; perfect; works?; deal; then
    if; and (?:i|we|you); ^\W*[\d.,]+\W*$; acceptable; doable; done; agreed
""")


class Amount(Struct, frozen=True):
    """A figure as a unit price, which is None if the figure is far from the prices on the table.

    `step_minor` is the sum off or more that gave it: 0 for a rate.
    """

    price_minor: int | None
    attitude: Attitude
    figure: Numeral
    step_minor: int | None = None


class _Offer(Struct, frozen=True):
    """The surest amount of a message, and all that stands around it."""

    price_minor: int
    amount: Amount
    earlier: list[Amount]
    later: list[Amount]
    said: str
    context: Context

    @property
    def clause(self) -> str:
        return f"{self.amount.figure.before} # {self.amount.figure.after}"


def chosen(amounts: list[Amount], said: str, context: Context) -> int | None:
    """The last of the surest amounts. Raises `Unclear` unless it is plainly the one price."""
    amounts = [one for n, one in enumerate(amounts) if not _leads_to(one, amounts[n:], context)]
    ranked = [
        (-PUT_FORWARD.index(one.attitude), place, one.price_minor)
        for place, one in enumerate(amounts)
        if one.attitude in PUT_FORWARD and one.price_minor
    ]
    if not ranked:
        return None
    _, place, price_minor = max(ranked)
    earlier, later = (
        [one for one in some if one.price_minor != price_minor]
        for some in (amounts[:place], amounts[place:])
    )
    if CORRECTION.search(said):
        earlier = []
    offer = _Offer(price_minor, amounts[place], earlier, later, said, context)
    if _is_an_echo(offer) and refuses(said):
        return None
    if _is_only_weighed(offer):
        raise Unclear(ACCEPT_OR_PROPOSE)
    if any(doubt(offer) for doubt in _DOUBTS):
        raise Unclear(WHICH_PRICE, PRICE)
    return price_minor


def _leads_to(step: Amount, amounts: list[Amount], context: Context) -> bool:
    """As "$5 off" does in "I'll take $5 off and sell at 90"."""
    return bool(step.step_minor) and any(
        abs(one.price_minor - known) == step.step_minor
        for one in amounts
        if one.price_minor and one.step_minor is None and one.attitude is Attitude.PROPOSED
        for known in context.prices_minor
    )


def _is_not_offered(offer: _Offer) -> bool:
    """The less its words say, the better a figure must fit the prices on the table."""
    amount, (mine, theirs) = offer.amount, offer.context.positions
    if amount.attitude is Attitude.LIKELY and mine and theirs:
        low, high = sorted((mine.unit_price_minor, theirs.unit_price_minor))
        return not low < offer.price_minor < high
    is_a_bound = _A_BOUND.search(amount.figure.before) and not _DENIES.search(amount.figure.before)
    return bool(is_a_bound) or amount.attitude in (Attitude.LIKELY, Attitude.UNSURE)


def _has_a_rival(offer: _Offer) -> bool:
    """People say where things stand and then what they offer. Any other order may be two prices."""

    def is_left_behind(one: Amount) -> bool:
        is_given_up = one.attitude is Attitude.WISHED and offer.amount.attitude is Attitude.PROPOSED
        is_recalled = one.price_minor in offer.context.prices_minor
        return is_given_up or (is_recalled and one.attitude is not Attitude.PROPOSED)

    return bool(offer.later) or not all(map(is_left_behind, offer.earlier))


def _is_only_a_part(offer: _Offer) -> bool:
    """Whether it may be part of the price, or the price of something else."""
    figure = offer.amount.figure
    sequel = _SEQUEL if offer.amount.step_minor is None else _STEP_SEQUEL
    # Another number touches it, as in "1 50" and "10 or 15".
    is_joined = (figure.follows_a_figure and not figure.before) or figure.after in ("or", "to")
    return (
        is_joined
        or not sequel.match(figure.after)
        or bool(_NOT_THE_WHOLE.search(offer.said) or _FOR_SOMETHING_ELSE.search(offer.clause))
    )


def _is_an_echo(offer: _Offer) -> bool:
    """Whether it is the other side's price, in words that do not commit the writer to it."""
    context = offer.context
    mine, theirs = (one and one.unit_price_minor for one in context.positions)
    listed = context.list_terms if context.side is Side.BUYER else None
    is_theirs = offer.price_minor in (theirs, listed and listed.unit_price_minor)
    is_committed = _COMMITS.search(offer.clause) and not _WEIGHS.search(offer.clause)
    return is_theirs and offer.price_minor != mine and not is_committed


def _is_only_weighed(offer: _Offer) -> bool:
    """The other side's price is more often asked about than offered back."""
    if offer.context.theirs is None and _WARMER.search(offer.clause):
        return True
    is_welcome = _WELCOMES.search(offer.said) and not _QUERIED.search(ARRANGING.sub("", offer.said))
    return _is_an_echo(offer) and bool(_WEIGHS.search(offer.clause) or not is_welcome)


def _is_out_of_place(offer: _Offer) -> bool:
    """A price well outside the two sides' may be a slip, or be for something else."""
    context, amount, known = offer.context, offer.amount, offer.context.prices_minor
    is_buyer = context.side is Side.BUYER
    bid = context.mine if is_buyer else context.theirs
    is_plain = amount.attitude is Attitude.PROPOSED and amount.step_minor is None
    # Said again, or with little else, it is meant.
    is_meant = context.draft or CORRECTION.search(offer.said) or len(offer.said.split()) <= 4
    if not known or (is_plain and is_meant) or offer.price_minor in known:
        return False
    # A seller's first move seldom halves the price.
    floor = bid.unit_price_minor if bid else 0 if is_buyer else min(known) * 2 // 3
    is_low = offer.price_minor * LEEWAY < floor
    return is_low or offer.price_minor > max(known) * (1 if is_buyer else LEEWAY)


_DOUBTS = (_is_not_offered, _has_a_rival, _is_only_a_part, _is_out_of_place)
