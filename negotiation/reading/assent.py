"""Whether a message says yes to the offer on the table, and not to something else.

The vaguer the yes, the less may stand beside it. "Deal" may come with any small talk, "sounds
good" and "ok" need an offer that they could answer, and "yes" may come only with thanks and plans.
"""

import re

from negotiation.reading.intents import ACCEPT_OR_CHANGE, NEGATION, refuses
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.reading import Context, Unclear
from protocol.rulebook import Side

_ADVERB = r"(?: (?:\w+ly|just|then|hereby|do|sure|still))?"
_WILL = either(r"""
    will; can; could; would; (?:am|are) (?:going to|gonna); have to
    (?:am|are|(?:would|will|should) be)(?: more than)? (?:willing|happy|glad|able|ready|prepared) to
    (?:will|would)(?: have to| love to| like to| go ahead and)
""")
_I_WILL = rf"(?:i|we){_ADVERB}(?: {_WILL})?{_ADVERB}"
_AMOUNT = r"(?<![\d.,])\W?\d[\d.,]*+k?\W?(?: dollars| bucks)?"
_PRICE = either("offer; price; deal; terms; number; figure; bid; amount; compromise; counter")
_OFFER = either(rf"(?:your|that|this|those|the)(?: \w+)? {_PRICE}; that(?: much)?; this; it")
# A yes ends here, where "I accept cheques" and "I can take it apart" go on.
_NEXT = either(r"""
    then; for; of; and; if; but; as; since; because; considering; thanks?; today; tonight; now; i
    we
    you; so; sir; man; friend; my friend; too; with (?:me|you); to me; let us; see you; \w+ly
""")
_END = rf"(?= ?(?:[^\w\s']|$)|\n| {_NEXT}\b)"
_OPENING = r"(?:^|(?<=[,.!?)] )|(?<=[,.!\n]))"
_OK = either("ok(?:ay[a-z]?|ey|ie)?; k; fine; al+right[a-z]?; all right; very well; confirmed")
_PRAISE = either("""
    great; awesome; excellent; wonderful; cool; fantastic; perfect; sweet; super; (?:very )?good
    very nice; sure(?: thing)?; will do
""")
_YES = either(r"ye[sp]; yeah?; yup; of course; abso\w+ly; definitely; certainly")
_ANY_YES = either(f"{_OK}; {_PRAISE}; {_YES}")
_DEAL = either("deal; sold; agreed; accepted; done; accept(?:ing it)?")
_DEAL_ENDS = rf"(?:{_END}| at| it is| to the| to you)"
_A_DEAL = either(r"""
    (?:have|got|is|its|like|call it|make it)(?: your ?self| ourselves| got| us| you)? an?; gotta
    (?:we|you) (?:have|got)
""")
_TAKE = either("""
    take; do; swing; manage; afford; handle; arrange; (?:live|go|work|deal) with; match
    (?:pay|go for|come (?:up|down) to|go (?:up|down) to|meet you at)(?= that| your)
    settle (?:for|on)
    (?:(?:sell|give|do|take) it(?: to you)?|let it go|let you have it) (?:for|at)(?= that| your)
    take you up on; get (?:behind|on board with)
""")
_GIVES_IN = either(r"i will take (?:the|this) \w+; i will sell it to you; you can have it")
_FIRM = phrases(rf"""
    {_OPENING}(?:(?:{_ANY_YES}|then|well|done|oh|and) ){{0,4}}{_DEAL}{_DEAL_ENDS}
    {_A_DEAL} (?:done )?(?:deal|agreement)(?:{_END}| at| with| there| here)
    {_I_WILL} (?:ac+ept|agree(?!, (?!thank)))(?: to| with| on| at)?(?: {_OFFER}| {_AMOUNT})?{_END}
    {_I_WILL} {_TAKE} {_OFFER}{_END}; (?:i|we) (?:will|can) (?:take|buy) (?:it|them){_END}
    (?:i|we) will take (?:it|them) off your hands{_END}; {_I_WILL} make {_OFFER} (?:work|happen)
    (?:{_OK}|{_PRAISE}),? {_GIVES_IN}(?=\W*$|[,.!])
    you (?:have )?got your ?self an?
    {_AMOUNT} it is; (?:offer|terms)(?: is| are)? accepted; consider it (?:sold|done|yours)
    let us (?:(?:do|go with) {_OFFER}|proceed|(?:make|close|seal) (?:the|this|that) deal){_END}
    (?:happy|glad|ok|okay) to (?:proceed|accept{_END}); (?:^|we )confirm(?:ed)?(?: the order)? at
    (?:you are on|(?:it is|they are)(?: all)? yours|(?:i am|we are) (?:in|sold)|that i can do){_END}
    you (?:have )?(?:convinced me|talked me into it|twisted my arm); you win; go on then
    (?:i am|we are) (?:game|agreed|in agreement){_END}; you sold me; shake on it
    let us make (?:it|that|this) happen{_END}; congratulations,? (?:the|this) \w+ is yours
    (?:i|we) (?:will|would) (?:like|love) to (?:take|rent|buy) (?:it|th(?:e|is) \w+) then
    count me in; sign me up; glad we (?:could|were able to) (?:\w+ ){{1,3}}(?:deal|agreement|out)
    (?<=but )(?:ok|okay|fine|alright|deal)(?=\W*$); (?:that|this) is something (?:i|we) can do
""")
_FAIR_WORD = either("fair; fine; reasonable; acceptable; agreeable; ok; okay; do.?able; manageable")
_GOOD = either(f"{_FAIR_WORD}; {_PRAISE}; alright; amazing; lovely")
_VERY = r"(?: (?:\w+ly|very|pretty|quite|more than|just|like|an?)){0,4}"
_THAT = either(rf"that(?: all)?; {_AMOUNT}; (?:your|that|this)(?: \w+)? {_PRICE}")
# "It works" is said of the goods, and "that works" of the offer.
_WHAT_WORKS = either(rf"^; (?<=[^\w\s] ); (?:{_ANY_YES}|{_THAT})\s; this (?=will|would)")
_IS = either("is; seems?; (?:will|would|should) be")
_WORKS_WELL = rf"works?(?: out)?(?: just)?(?: {_GOOD}| well)?"
_FAIR = phrases(rf"""
    {_WHAT_WORKS}(?:(?:does|would|will|should|could|can|\w+ly) ){{0,2}}{_WORKS_WELL}{_END}
    it (?:works|will work|would work) for (?:me|us); that will (?:have to )?do
    price (?:i|we) can (?:live|work) with
    (?:sounds?|{_OPENING}seems){_VERY} (?:{_FAIR_WORD}|plan); fair enough; go ahead{_END}
    {_THAT} {_IS}{_VERY} (?:{_FAIR_WORD}|perfect|agreed|{_GOOD} (?:{_PRICE}|(?:with|for|by) me))
    (?:happy|fine|ok|okay|good|cool|down|comfortable|satisfied) with {_OFFER}{_END}; go for it
    you (?:have )?got it; {_THAT} suits (?:me|us); {_THAT} (?:sounds|seems) (?:about )?right
    {_OPENING}(?:{_OK} )?(?:good|great|fair) deal(?=\W*$|[,.!]| then| thank)
    (?:fine|good|ok|okay) (?:by|with|enough for) me
""")
# This is as often said of the goods.
_PLEASED = phrases(rf"sou?n?ds?{_VERY} {_GOOD}; (?:that|it) (?:would|will) be {_GOOD}")
_OF_A_PRICE = re.compile(r"fair|reasonable|acceptable|agree|price|offer|deal|work|\d")
_LEAD = rf"{_OPENING}(?:(?:oh|ah|ugh|haha|lol|well|then|wow|hm+|um+|that is|i guess) )*"
_SAYS_OK, _SAYS_YES = phrases(_LEAD + _OK), phrases(_LEAD + _YES)
_PRAISES = phrases(rf"{_LEAD}{_PRAISE}(?:{_END}| {_ANY_YES})")

# With these, an "ok" may only say that the offer was heard.
_ACKNOWLEDGES = phrases(r"""
    underst(?:and|ood); noted; i see; got (?:it|that); to know; so; well; question; think\w*
    (?:i|we) (?:need|want|was|were); let (?:me|us); hold on; wait; one (?:moment|sec\w*|more)
""")
_IS_WELL = re.compile(r"(?:good|fine|great),? thank")
_PARTING = phrases(r"""
    see (?:you|ya); (?:doing|for (?:the|your)) business; on my way; enjoy (?:it|the|your)
    send(?: over| me| us)? the (?:paperwork|contract|po|order|invoice); come (?:and )?get it
""")
_HANDOVER = either(r"""
    pick\w*; meet; move in; sign; get (?:it|them); collect; come(?! down| up| with| in\b); address
    (?:be|stop|swing|head) (?:there|by|over); paperwork; (?:text|call|contact) (?:me|you); cash
""")
_CLOSES = phrases(rf"""
    {_PARTING.pattern}; {_HANDOVER}; thank\w*; appreciate; (?:good|great|nice) (?:day|one|night)
    (?:get|draw up|prepare|have|send) the (?:lease|money|payment|papers); you have been \w+
    (?:nice|pleasure) \w+ing with you; look(?:ing)? forward; (?:submit|send|put in) \w+ offer
""")
_FILLER = phrases(rf"""
    {_ANY_YES}; (?:at )?your {_PRICE}; please; then; cheers; oh; well; wow; i guess; that is; hm+
    um+; ah; ugh; haha; (?:i|we) (?:can|will)(?=\W*$)
    {_PLEASED.pattern}; {_AMOUNT}; to me; that; sir; man; friend; lol; for you
""")
_WORDS = r"[\w' ]{0,50}"
_WHEN = either("when; where; what time; what day; how soon")
_DAY = either(r"to(?:day|night|morrow); now; this \w+; (?:at|by|around) \w+")
# These have the form of a doubt or a question, and follow a deal that is made.
ARRANGING = phrases(rf"""
    (?:but )?{_WHEN} {_WORDS}(?:{_HANDOVER}|deliver|ship|drop|works?|is good){_WORDS}\??
    (?:can|could|may) (?:i|we) (?:come (?:and )?)?(?:pick|get) (?:it|them)(?: up)?(?: {_DAY})?\??
    if (?:that|this) (?:works|is (?:ok|okay|alright|fine))(?: (?:for|with) you)?(?=\W*$)
    let (?:me|us) know (?:when|where|what time|your){_WORDS}; you know what\??; why yes
    what is (?:your|the) (?:address|number|location)\??; do you need directions\??
    if you have any{within(1)}questions
    if (?:that|this) is (?:the|your) (?:best|lowest)(?: you can (?:do|go))?
    thank(?:s| you)(?: \w+ much)? for (?:\w+ing(?: \w+)? (?:down|up|half.?way)|the discount)
    no (?:problem|worries); not a problem; can not wait; why not; not too \w+
    you will not (?:regret|be dis)\w*
""")
# After a firm yes, a question with these and no strings is only about carrying the deal out.
_LOGISTICS = phrases(rf"{_HANDOVER}; {_WHEN}; {_DAY}(?= ok| good| work); located; like to pay")
_QUESTION = re.compile(r"(?:^|(?<=[.!?,\n]))[^.!?,\n\d]{0,120}\?")
# These agree, though they have the words of a no.
_NO_OBJECTION = phrases(r"""
    (?:i|we) have no problem with that; (?:i )?do not see why not
    (?:i )?can not (?:argue with|say no to|beat|turn down|pass up) that
""")
_INVERTED = "(?:does|did|has|can|could|would|will|is|are|do(?= i| we)) (?:it|i|we|that|this|the)"
_ASKING = phrases(rf"""
    (?<!it )(?<!that )(?<!\d )(?:do|does|did|can|could|would|will|is|are) (?:you|there|they)
    (?:^|(?<=[^\w\s] )|(?:{_GOOD}|{_ANY_YES}|deal|works|me|and|so|also) ){_INVERTED}
    how (?:much|about|many|old|long|is|does); what (?:about|is|if|are|kind); wondering; questions?
    tell me; let me know
""")
_STRINGS = phrases(rf"""
    if; (?:as|so) long as; provided; providing; subject to; unless; assuming; except; on condition
    pending; in principle; (?:throw|toss|add|include)(?: \w+)? in; (?:just|you) (?:include|add)
    and (?:we|you|it) (?:will |can )?(?:have|got|is){within(2)}deal; and (?:it is|they are) yours
    negotia(?:te|ble); discount; instead; lowest; with free; (?:deal|it),? with an?; first(?=\W*$)
    (?:go|come|bit|little|any) (?:down|up|lower|higher)(?! to that); half.?way; the middle
    the difference
    (?:but|however|though){within(2)}(?:you(?! are)|(?:need|want)(?! it\b)|only|price|first)
    you (?:will |would )?(?:have to|need to|must); (?<!ing )(?:my|our)(?: \w+)? (?:offer|price)
    (?:want|need|pay|for) (?:the )?(?:full|asking) price; for less
    (?:price|deal) for (?:what|this|such|an?)
""")
_HEDGE = phrases("""
    but(?! you are); however; though; only; once; when; maybe; perhaps; might; probably; almost
""")
# After these, "we have a deal" is only spoken of.
_EMBEDS = phrases("""
    hope; hoping; wish; whether; sure; thought; before; until; said; say; (?:this|at that) price
    trust me
""")
_PUTTING_OFF = phrases("""
    let me (?:think|check|ask|see|look|talk); get back to you; think (?:about it|it over)
    (?:i|we) will (?:check|ask|look|think|consider); need to (?:check|think|ask|speak|talk)
""")
# Beside anything less than a firm yes, these close the talk and not the deal.
_NO_THANKS = phrases(r"""
    thank(?:s| you) (?:anyways?|though); luck
    thank(?:s| you) for (?:your (?:time|interest)|the (?:info\w*|details)|showing|letting|asking)
""")
_HEDGE_REACH = 30
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[.!?\n,]|\bbut\b|\bso\b(?= i | we )")


def agrees(said: str, context: Context, firmly: bool = False) -> bool:
    """Raises `Unclear` for a yes with strings attached, or one that may answer something else."""
    said = _NO_OBJECTION.sub("that works", said)
    text = ARRANGING.sub("", said)
    firm = _FIRM.search(text)
    if _PUTTING_OFF.search(text) or (not firm and (firmly or _NO_THANKS.search(text))):
        return False
    if (cue := firm or _FAIR.search(text) or _PLEASED.search(text)) is None:
        return _is_a_plain_yes(said, context)
    # "It is more than I wanted to pay, but I will take it" gives in.
    before, after = text[: cue.start()], text[cue.start() :]
    lead = _CLAUSE_END.split(before)[-1]
    if NEGATION.search(lead) or refuses(after if firm else text) or (not firm and _asks(text)):
        return False
    sentence = f"{lead} {_SENTENCE_END.split(after)[0][: len(cue[0]) + _HEDGE_REACH]}"
    is_hedged = _HEDGE.search(sentence) or _EMBEDS.search(re.sub(r"^ ?sure|for sure", "", lead))
    may_be_of_the_goods = context.side is Side.BUYER and not _has_an_offer(context)
    if may_be_of_the_goods and context.theirs is None:
        # Nobody said where the haggling stands, so the words must.
        is_plain = _OF_A_PRICE.search(cue[0]) or _only_closes(before + text[cue.end() :])
        may_be_of_the_goods = _asks(said) or not is_plain
    rest = _QUESTION.sub(_unless_logistics, said) if firm else said
    if is_hedged or leaves_something_open(rest) or (may_be_of_the_goods and not firm):
        raise Unclear(ACCEPT_OR_CHANGE)
    return True


def leaves_something_open(said: str) -> bool:
    """Whether it asks or stipulates anything, apart from how to carry the deal out."""
    text = ARRANGING.sub("", said)
    return _asks(text) or bool(_STRINGS.search(text))


def _unless_logistics(question: re.Match[str]) -> str:
    asked = question[0]
    return "" if _LOGISTICS.search(asked) and not _STRINGS.search(asked) else asked


def _asks(text: str) -> bool:
    return "?" in text or bool(_ASKING.search(text))


def _is_a_plain_yes(said: str, context: Context) -> bool:
    """As "ok" and "great" are, which have no word for the offer."""
    text = ARRANGING.sub("", said)
    is_level = context.mine is not None and context.mine == context.theirs
    if refuses(text) or _asks(said):
        return False
    ok, yes, praise = (one.search(text) for one in (_SAYS_OK, _SAYS_YES, _PRAISES))
    is_clean = not (_STRINGS.search(text) or _HEDGE.search(text) or NEGATION.search(text))
    is_all = is_clean and _only_closes(text)
    if is_level and is_clean and (ok or praise):
        return True
    if not _has_an_offer(context):
        # Where nobody said how the haggling stands, a lone "great" could be about anything.
        is_more = (ok or (praise and _CLOSES.search(text))) and not _IS_WELL.match(text)
        return bool(context.theirs is None and is_all and is_more)
    is_answered = context.theirs is not None and is_clean and not _ACKNOWLEDGES.search(text)
    if (is_all and yes) or ((is_all or is_answered) and (ok or praise)):
        return True
    if ok or yes:
        raise Unclear(ACCEPT_OR_CHANGE)
    return False


def _only_closes(text: str) -> bool:
    """Whether each clause is a yes, or is thanks, a farewell or a plan for the handover."""
    clauses = _CLAUSE_END.split(text)
    return all(_CLOSES.search(one) or not re.search(r"\w", _FILLER.sub("", one)) for one in clauses)


def _has_an_offer(context: Context) -> bool:
    """Whether the other side has named a price of its own, as far as anything is known."""
    theirs = context.positions[1]
    # A buyer who has made no bid, and been made no offer, is still asking about the goods.
    is_browsing = context.side is Side.BUYER and not context.mine and theirs == context.list_terms
    return not (context.prices_minor and (theirs is None or is_browsing))
