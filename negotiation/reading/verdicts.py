"""Whether a selling agent says yes to terms that were put to it.

A false yes pays a seller that never agreed, and a false no loses a deal. So each takes plain words,
and any doubt anywhere in the message makes it unclear, which is asked about.
"""

import re
from enum import Enum, auto

from msgspec.structs import replace

from negotiation.reading import intents
from negotiation.reading.coded import read
from negotiation.reading.numerals import Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.reading import Context, Intent
from negotiation.reading.sums import figures_of, is_aside, names_another_currency, sums_in
from negotiation.reading.wording import own_words, plain, sentences_of
from protocol.terms import Terms
from protocol.text import clean

CANNOT = phrases(r"""
    out of stock; sold out; no longer; unavailable; not available; unable; declined?; expired
    (?<!be )cancell?ed; (?:has been|is|are) closed; discontinued
    (?:can|will|do) not (?:confirm|accept|agree|honou?r)
    (?:can|will|do) not (?:fulfill?|fill|supply|sell|stock|carry|deliver)
""")

_YES = phrases(r"""
    yes; yep; confirm(?:ed|s|ing)?; correct; right; agreed?; accept(?:ed)?; deal; ok(?:ay)?; sold
    placed; booked; sure; certainly; absolutely; indeed; exactly; accurate; works for (?:us|me)
    affirmative; definitely; looks good; approved; happy to
""")
_RECEIVED = phrases("thanks?; received; pleasure; noted; great; excellent; will ship; on its way")
_REFUSES = phrases(r"""
    reject(?:ed|ing)?; refused?; incorrect; answer is no; back(?:ing)? out; withdrawn?
    (?:is|called|calling it) off; overruled
    (?:not|never)(?: been)? (?:confirmed|accepted|agreed|placed|correct|right); no such order
""")
_HARMLESS = re.compile(
    r"\b(?:no (?:problem|worries|extra|additional|hidden|other|further|added|surprises?)"
    r"|nothing (?:is |will be )?(?:added|extra)|(?:not|nor|than)(?: yet)? an?(?: \w+)? order"
    r"|no\. ?(?=#?\d)|(?:do not hesitate|feel free|let (?:us|me) know)[^.!?]*"
    r"|(?:is there )?anything else[^.!?]*\??|(?:once|when|after|until|pending|subject to|await\w*)"
    r"[^.!?]{0,40}(?:approv\w+|order|payment))"
)
_DOUBT = phrases(r"""
    but; however; unfortunately; sadly; sorry; regret\w*; apolog\w+; except; only (?:have|got)
    (?:need|have) to; let me; will (?:check|ask|see); verify\w*; checking; get back; before (?:i|we)
    pending; subject to; maybe; might; probably; should be; tentativ\w+; think; forwarded
    error; failed; exception; timed out; try again
    extra; plus; on top; surcharge; exclud\w+; not includ\w+; additional (?:fee|charge|cost)s?
    (?:be|are|is) (?:added|billed|charged); separately; (?:tax(?:es)?|vat|fees?) appl\w+
""")
# An invitation to go on. Before the order it is no doubt, and after it the order was not taken.
_INVITES = re.compile(
    r"\b(?:(?:would you like|do you want|shall (?:i|we)|do you accept|do we have a deal"
    r"|does that work|are you ready|ready to)[^.!?]*\?|(?:write|reply|say|type|please) \W?confirm"
    r"|nothing is ordered)"
)
_OURS = phrases(r"your (?:offer|bid|price|proposal|request|message); asking; you (?:offer|ask)\w*")
_CONDITION = phrases(r"""
    provided; as long as; on condition; only if; unless; must; requires?; minimum; deposit; plus
    exclud\w+; not includ\w+; surcharge; non-?refundable; no (?:returns|refunds|warranty); as.is
    refurbished; seconds; [a-d].grade; used; substitut\w+; back.?order\w*
    net \d+; \d+ (?:\w+ )?(?:days|weeks); tax(?:es)?; vat; freight; dut(?:y|ies); extra; only have
""")


class Verdict(Enum):
    YES = auto()
    NO = auto()
    OTHER_PRICE = auto()
    UNCLEAR = auto()


def read_verdict(text: str, terms: Terms, context: Context, *, of_order: bool = False) -> Verdict:
    """Whether it stands by these terms. Thanks will do for an order, on terms that it confirmed."""
    said, currency = plain(own_words(text)), context.counted_in
    agreed = {terms.unit_price_minor, terms.total_minor}
    named = list(figures_of(said))
    figures = [one for one in named if not is_aside(one)]
    reading = read(text, replace(context, mine=None, theirs=terms))
    asides = [one.minor(currency) for one in named if is_aside(one)]
    if (sums_in(said, currency) - {*asides}) - agreed:
        return Verdict.OTHER_PRICE
    if reading.unit_price_minor not in (None, *agreed, *asides):
        return Verdict.OTHER_PRICE
    is_inviting, said = _INVITES.search(said), _HARMLESS.sub("", _INVITES.sub("", said))
    first, *_ = sentences_of(said) or [""]
    is_leaving = reading.intent is Intent.LEAVE and not _YES.search(first)
    if _REFUSES.search(said) or CANNOT.search(said) or re.match(r"\W*no\b", first) or is_leaving:
        return Verdict.NO
    if intents.NEGATION.search(first) and not _YES.search(first):
        return Verdict.NO if not of_order else Verdict.UNCLEAR
    counts = {one.value for one in figures if one.unit is Unit.COUNT} - {terms.quantity}
    if counts or _DOUBT.search(said) or names_another_currency(text, currency):
        return Verdict.UNCLEAR
    if intents.NEGATION.search(first) or first.endswith("?"):
        return Verdict.UNCLEAR
    if _YES.search(first):
        return Verdict.YES
    if intents.NEGATION.search(said) or "?" in said or (of_order and is_inviting):
        return Verdict.UNCLEAR
    quotes_it = agreed & {one.minor(currency) for one in figures} and not _OURS.search(said)
    is_yes = _YES.search(said) or quotes_it or reading.intent is Intent.ACCEPT
    return Verdict.YES if is_yes or (of_order and _RECEIVED.search(said)) else Verdict.UNCLEAR


def conditions_in(text: str) -> tuple[str, ...]:
    """The sentences that set a condition, or add a charge, for whoever approves the deal."""
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
    return tuple([clean(one, 300) for one in sentences if _CONDITION.search(plain(one))])[:5]
