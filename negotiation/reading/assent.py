"""Whether a message says yes to the offer on the table, and not to something else.

The vaguer the yes, the less may stand beside it. "Deal" may come with any small talk, "sounds
good" needs an offer that it could answer, and "ok" must also be all that is said.
"""

import re

from negotiation.reading.intents import ACCEPT_OR_CHANGE, NEGATION, refuses
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.reading import Context, Unclear
from protocol.rulebook import Side

_ADVERB = r"(?: (?:\w+ly|just|then|hereby|do))?"
_WILL = either(r"""
    will; can; could; would; (?:am|are|would be|will be) (?:willing|happy|glad|able|ready) to
    (?:will|would)(?: have to| love to| like to| go ahead and)
""")
_I_WILL = rf"(?:i|we){_ADVERB}(?: {_WILL})?{_ADVERB}"
_AMOUNT = r"(?<![\d.,])\W?\d[\d.,]*+k?\W?(?: dollars| bucks)?"
_PRICE = either("offer; price; deal; terms; number; figure; bid; amount")
_OFFER = either(rf"(?:your|that|this|those|the)(?: \w+)? {_PRICE}; that; this; it")
# A yes ends here, where "I accept cheques" and "I can take it apart" go on.
_END = r"(?= ?(?:[^\w\s']|$)|\n| (?:then|for|and|if|but|as|since|thanks?|today|now|i|we|so|sir)\b)"
_OPENING = r"(?:^|(?<=[,.!] )|(?<=\n))"
_YES = either("""
    yes; yep; yeah?; yup; ok(?:ay[a-z]?|ey|ie)?; k; fine; alright; all right; sure; confirmed
    of course; absolutely; perfect; very well
""")
_DEAL = either("deal; sold; agreed; accepted; done")
_A_DEAL = either("(?:have|got|is|like|call it)(?: yourself| ourselves| got)? an?; gotta")
_TAKE = either("""
    take; do; swing; manage; afford; (?:live|go|work) with; match; pay(?= that)
    settle for; (?:sell it|let it go) for(?= that)
""")
_FIRM = phrases(rf"""
    {_OPENING}(?:(?:{_YES}|great|then|well|done) ){{0,4}}{_DEAL}(?:{_END}| at)
    {_A_DEAL} (?:done )?(?:deal|agreement)(?:{_END}| at| with)
    {_I_WILL} (?:ac+ept|agree(?!, (?!thank)))(?: to| with| on| at)?(?: {_OFFER}| {_AMOUNT})?{_END}
    {_I_WILL} {_TAKE} {_OFFER}{_END}; (?:i|we) (?:will|can) (?:take|buy) (?:it|them){_END}
    {_I_WILL} make {_OFFER} work; {_AMOUNT} it is; (?:offer|terms)(?: is| are)? accepted
    let us (?:do (?:it|that|this)|proceed|(?:make|close|seal) (?:the|this|that) deal){_END}
    (?:happy|glad|ok|okay) to proceed; (?:^|we )confirm(?:ed)?(?: the order)? at; you win
    (?:you are on|it is yours|i am in|we are in|that i can do){_END}; go on then
    you have convinced me; (?<=but )(?:ok|okay|fine|alright)(?=\W*$)
""")
_FAIR_WORD = either("fair; fine; reasonable; acceptable; agreeable; ok; okay; doable; perfect")
_GOOD = either(f"{_FAIR_WORD}; good; great; alright; wonderful; excellent; awesome; fantastic")
_VERY = r"(?: (?:\w+ly|very|pretty|quite|more than|just|like|an?)){0,4}"
_THAT = either(rf"that; {_AMOUNT}; (?:your|that|this)(?: \w+)? {_PRICE}")
# "It works" is said of the goods, and "it will work" of the offer.
_WHAT_WORKS = either(rf"^; (?<=[^\w\s] ); (?:{_YES}|{_THAT})\s; (?:it|this) (?=will|would)")
_IS = either("is; seems; will be; would be")
_FAIR = phrases(rf"""
    {_WHAT_WORKS}(?:does |would |will |should |could )?works?(?: {_GOOD}| \w+ly| out)?{_END}
    works for (?:me|us); that will (?:have to )?do; price (?:i|we) can live with
    sounds?{_VERY} (?:{_GOOD}|plan); fair enough; go ahead{_END}
    {_THAT} {_IS}{_VERY} (?:{_FAIR_WORD}|agreed|(?:good|great) (?:{_PRICE}|with me|for me))
    (?:happy|fine|ok|okay|good) with {_OFFER}{_END}; you got it; go for it; ^(?:good|great) deal
    (?:that|it) would be (?:great|awesome)
""")
_BARE = phrases(_OPENING + _YES)
_PRAISE = phrases("great; good; awesome; excellent; wonderful; cool; fantastic; nice")
_PARTING = phrases(r"""
    (?:i will |we will )?see you(?: \w+){0,3}; come (?:and )?(?:get|pick) (?:it|them)(?: up)?
    (?:(?:it was )?(?:a )?pleasure|nice|good) doing business(?: with you)?
    send(?: over| me| us)? the (?:paperwork|contract|po|order|invoice)
    (?:i|we) (?:can|will) (?:come|pick|be (?:there|by|over)|head over)(?: \w+){0,9}
""")
_COURTESY = phrases(rf"""
    {_YES}; {_PRAISE.pattern}; (?:at )?your {_PRICE}; thanks; thank you; please; then; very; cheers
    (?:so )?much; oh; well; i guess
""")

_HANDOVER = either("""
    pick; meet; deliver; ship; move in; sign; get (?:it|them); collect; drop; come (?:by|over|get)
""")
# These have the form of a doubt or a question, and follow a deal that is made.
_ARRANGING = phrases(rf"""
    (?:when|where|what time|what day|how soon) [\w ]{{0,40}}{_HANDOVER}[\w ]{{0,30}}\??
    (?:can|may) (?:i|we) (?:come |come and )?(?:pick|get) (?:it|them)(?: up)?(?: to\w+| now)?\??
    let (?:me|us) know (?:when|where|what time|your)[\w ]{{0,40}}; you know what\??; why yes
    what is your (?:address|number|location)\??; if you have any{within(1)}questions
    if (?:that|this) is (?:the|your) (?:best|lowest)(?: you can (?:do|go))?,
    no (?:problem|worries); not a problem; can not wait; why not
""")
_INVERTED = "(?:does|did|has|can|could|would|will|is|are|do(?= i| we)) (?:it|i|we|that|this|the)"
_ASKING = phrases(rf"""
    (?<!it )(?<!that )(?<!\d )(?:do|does|did|can|could|would|will|is|are) (?:you|there|they)
    (?:^|(?<=[^\w\s] )|(?:{_GOOD}|{_YES}|deal|works|me|and|so|also) ){_INVERTED}
    how (?:much|about|many|old|long|is|does); what (?:about|is|if|are|kind); wondering; questions?
    tell me; let me know
""")
_STRINGS = phrases(rf"""
    if; (?:as|so) long as; provided; providing; subject to; unless; assuming; except; on condition
    pending; in principle; (?:throw|toss|add|include)(?: \w+)? in; (?:just|you) (?:include|add)
    and (?:we|you|it) (?:will |can )?(?:have|got|is){within(2)}deal; and (?:it is|they are) yours
    negotia(?:te|ble); discount; instead; lowest; with free; (?:deal|it),? with an?; first(?=\W*$)
    (?:go|come|bit|little|any) (?:down|up|lower|higher); half.?way; the middle; the difference
    (?:but|however|though){within(2)}(?:you|need|want|only|price|first)
    you (?:will |would )?(?:have to|need to|must); (?<!ing )(?:my|our)(?: \w+)? (?:offer|price)
    (?:want|need|pay|for) (?:the )?(?:full|asking) price
""")
_HEDGE = phrases("but; however; though; only; once; when; maybe; perhaps; might; probably; almost")
# After these, "we have a deal" is only spoken of.
_EMBEDS = phrases(
    "hope; hoping; wish; whether; sure; thought; before; until; said; say; this price"
)
_PUTTING_OFF = phrases("""
    let me (?:think|check|ask|see|look|talk); get back to you; think (?:about it|it over)
    (?:i|we) will (?:check|ask|look|think|consider); need to (?:check|think|ask|speak|talk)
""")
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[.!?\n,]|\bbut\b")


def agrees(said: str, context: Context, firmly: bool = False) -> bool:
    """Raises `Unclear` for a yes with strings attached, or one that may answer something else."""
    text = _ARRANGING.sub("", said)
    firm = _FIRM.search(text)
    if _PUTTING_OFF.search(text) or (firmly and not firm):
        return False
    if (cue := firm or _FAIR.search(text)) is None:
        return not _asks(said) and _is_a_plain_yes(text, context)
    # "It is more than I wanted to pay, but I will take it" gives in.
    before, after = text[: cue.start()], text[cue.start() :]
    lead = _CLAUSE_END.split(before)[-1]
    if NEGATION.search(lead) or refuses(after if firm else text) or (not firm and _asks(text)):
        return False
    sentence = f"{lead} {_SENTENCE_END.split(after)[0]}"
    is_hedged = _HEDGE.search(sentence) or _EMBEDS.search(_BARE.sub("", lead.strip()))
    if is_hedged or leaves_something_open(said) or (not firm and _has_only_the_list(context)):
        raise Unclear(ACCEPT_OR_CHANGE)
    return True


def _asks(text: str) -> bool:
    return "?" in text or bool(_ASKING.search(text))


def leaves_something_open(said: str) -> bool:
    """Whether it asks or stipulates anything, apart from how to carry the deal out."""
    text = _ARRANGING.sub("", said)
    return _asks(text) or bool(_STRINGS.search(text))


def _is_a_plain_yes(text: str, context: Context) -> bool:
    if refuses(text) or not _has_an_offer(context):
        return False
    rest = _COURTESY.sub("", re.sub(_AMOUNT, " ", _PARTING.sub("", text)))
    is_all = not re.search(r"\w", rest) and not _STRINGS.search(text)
    if _BARE.search(text):
        if not is_all:
            raise Unclear(ACCEPT_OR_CHANGE)
        return True
    is_level = context.mine is not None and context.mine == context.theirs
    return is_all and bool(_PRAISE.search(text)) and (is_level or bool(_PARTING.search(text)))


def _has_an_offer(context: Context) -> bool:
    """Whether the other side has named a price of its own, as far as anything is known."""
    is_missing = context.prices_minor and context.positions[1] is None
    return not (is_missing or _has_only_the_list(context))


def _has_only_the_list(context: Context) -> bool:
    """A buyer who has made no bid, and been made no offer, is still asking about the goods."""
    is_listed = context.list_terms is not None and context.positions[1] == context.list_terms
    return context.side is Side.BUYER and context.mine is None and is_listed
