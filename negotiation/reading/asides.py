"""The wordings in which a figure is named and not offered: refused, reported or supposed."""

import re

from negotiation.reading.intents import NEGATION
from negotiation.reading.numerals import Numeral, Unit
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.price import direction
from protocol.rulebook import Side

# A fresh proposal starts here, whatever the clause said before it.
_FRESH = either(r"""
    (?:i|we)(?: \w+ly)? (?:can|could|will|would); (?:how|what) about; let us; now
    (?:can|could|will|would) (?:you|we); (?:i am|we are) (?:willing|asking|offering|prepared)
    and (?:buy|take|give|pay|offer|sell) (?:it|them|you); the (?:lowest|highest|best|most) (?:i|we)
""")
_TURN = re.compile(rf".*\b(?={_FRESH}\b)")
# After these, "I can" goes on with the same thought.
_EMBEDS = phrases(r"""
    (?:not|no)(?: \w+){0,2} (?:think|believe|sure|know|way|chance|see how)(?: that| if)? $
    (?:wish|doubt|if only|you think|than)(?: that| what)? $
""")

_BEYOND = either(r"below; above; under; over; past; beyond; (?:\w+er|less|more) th[ae][nt]")
_NEGATIVE_IN_FORM = phrases(rf"""
    (?:not|no|never|nothing){within(7)}{_BEYOND}$
    (?:can|could|would|will) not you; why (?:do )?not; not mind; no (?:problem|worries); not only
    ^you (?:would|could) not (?:take|do|accept|consider)$
""")
_RUIN = either(r"giv\w+ (?:\w+ ){1,2}away; go(?:ing)? (?:broke|bust|under(?! ?$)); out of business")
_REFUSED_BEFORE = phrases(rf"""
    if only; would love to (?:do|accept|sell|go|say|take$); would have \w+ed to; {_RUIN}
    (?:would|could) have (?:done|taken); barely; rather (?:.* )?than; hate to; decline; reject
    refuse
    wish(?! to); forget; impossible; instead of; than$; doubt; crazy; mad; foolish
    (?:lose|losing) money; if (?:i|we) (?:did|went|took|sold|paid); (?:hard|difficult|struggle) to
    too (?:low|high|much) at
""")
_AMISS = either("(?<!as )(?:low|high|much); steep; pric[ei]?y; expensive; stretch; a lot")
_REFUSED = either(rf"""
    (?:is|are|does|do|will|would|can|could)(?: just| \w+ly| still)? (?:not|never|no)\b(?! prob)
    too \w+; impossible; out of the question; unacceptable; unrealistic; unworkable; ridiculous
    (?:is|seems?|feels|sounds|be){within(4)}{_AMISS}(?! (?:more|better|fair|price))
    (?:is|be){within(3)}(?:more|less|lower|higher) than (?!fair|reason)\w+; insult\w*; a joke
    below (?:our|my) cost; (?:over|above|beyond|out of) (?:our|my); non.?starter; off the table
    no way; lose; loss; barely; kill; bankrupt; no good; {_RUIN}
    not (?:possible|ok|okay|enough|acceptable|feasible)
""")
_BETTER_OFF = either(
    r"los(?:e|ing); as well; rather; (?:buy|get|find) (?:\w+ ){0,3}(?:new|another)"
)
_REFUSED_AFTER = re.compile(
    rf"(?:i|we)(?:(?: \w+){{0,2}} {_BETTER_OFF}| would not(?! go)|(?: just)? can not$)\b"
    rf"|(?:i would )?(?:(?!(?:i|and|as|or) )[\w/'-]+ ){{0,7}}?{_REFUSED}\b"
)

_HISTORY = either(r"""
    said; asked; offered; wrote; mentioned; quoted; proposed; suggested; paid; charged; spent; gave
    (?:i|we|they|one|have|has|been) sold; sold(?! (?:for|at)$); bought
    purchased; (?:i|we) got(?: \w+){1,3} for$
    (?:was|were)(?! (?:\w+ )?(?:(?:think|hop|wonder|look|want|plann|will)ing|to|gonna)\b)
    did you; almost \w+ed; (?:was|were) going to (?:ask|list)
    owe; invested; went for; thank(?:s| you) for; used to; normally; usually; previously; earlier
    original(?:ly)?; last (?:year|time|month|quarter|season|order); from$; currently
""")
_OTHERS = either(r"""
    s?he; they(?! are| will be); people; guy; lady; buyers?; dealer\w*; shops?; places; friend
""")
_SOLD_FOR = either("goes; going; sells; rents; runs?; (?:they|these|those|ones?) (?:sell|rent)")
_THE_MARKET = either(rf"""
    worth; valued?; apprais\w+; blue ?book; kbb; online; amazon; ebay; stores?; similar; comparable
    new(?: ones?)?(?: \w+){{0,3}} (?:for|is|are|at|costs?)$; same (?:\w+ ){{1,4}}(?:for|at)$
    found; seen; saw; {_SOLD_FOR} for; (?:they|ones?|like this) go for; offers; average; typical\w*
    you (?:can|could|will)(?: not)? (?:find|(?:get|buy) (?:an?|one|these|another))
    (?:get|buy|rent|hire|find) (?:an?|one(?! of)|some)(?! deal| discount)(?: \w+){{0,4}} for$
    (?:have|got|had) an offer; (?<!if )(?:i|we) (?:can|could)(?: \w+ly)? get$
    {_OTHERS}(?: (?!(?:i|we|you) )\w+){{0,6}}$; some ?(?:one|body); competitors?; others?; rivals?
    my \w+ (?:will|can|could|would) (?:give|sell|do|pay|buy|take)
    another(?! \w+ at$|$); elsewhere; list(?: price)?(?: is| of)?$; retail\w*; msrp; market
""")
_CHARGE = either("freight; shipping; postage; tax; vat; duty; setup; tooling; samples?")
_COSTS = either(rf"""
    (?<!unit )costs?(?: \w+){{0,2}}$; (?:our|my|production) costs?; costs? (?:us|me); margins?
    rose; risen; fell; fallen; grew; inflation; (?:is|are|gone|went) (?:up|down)(?: by)?$; lost
    (?<!all )(?<!what )(?:i|we)(?: would| will)? (?:had|have|need) to (?:pay|spend|rent|hire)
    increased; sav(?:ed?|ing)(?! up); deposit(?: \w+){{0,3}}$; down payment
    {_CHARGE}{within(2)}(?:is|are|be|costs?|adds?|of|at)$
""")
_MENTIONED_BEFORE = phrases(rf"""
    {_HISTORY}; {_THE_MARKET}; {_COSTS}; moq; minimum order; quantity; in stock; (?:i am|we are)$
    your(?: \w+)?$(?<!to)(?<!for); your(?: \w+)? (?:offer|price|bid|quote|ask) (?:of|is|at|for)$
    (?<!if )you (?:only )?(?:want|are (?:asking|offering|at)|offer|ask)
    (?<!if )(?<!and )you (?:would|could|will) (?:pay|spend|get|be paying)$
    are you (?:offering|saying|asking); it (?:can|will|could) (?:go|do|take)$
    (?:if|whether) (?:i|we) (?:should|want)
""")
_NEAR_AFTER = either("""
    last (?:year|time|month|quarter|season); earlier; previously; elsewhere; ago; was; sure; certain
    in stock; you (?:offered|quoted|proposed|mentioned); of (?:our|the|my); since; vat; tax
    (?:on|at|from) (?:ebay|amazon|(?:the|a) (?:store|shop|dealer)); is what (?:i|we) (?:owe|paid)
    retail; online; value; worth; (?:in|on|for|of) (?:repairs?|parts|upgrades|gas|work); into
    to (?:fix|repair|replace); anywhere; (?:on|for) (?:an? )?new; (?:my|our) current
""")
_NEXT = either(r"""
    (?:for |in )?(?:shipping|freight)$; (?:\w+ )?(?:fee|charge|surcharge); (?:brand |when )?new
    (?:(?:as|for) (?:an? |the )?)?(?:\w+ )?(?<!the )(?<!no )(?:deposit|down payment); down$
""")
_MENTIONED_AFTER = re.compile(
    r"(?!(?:each )?(?:ex|excl\w*|incl\w*|before|without|plus) )"
    rf"(?:(?:[\w/]+ ){{0,3}}?{_NEAR_AFTER}|{_NEXT})\b"
)
_TAKES_UP = phrases(r"(?:accept|take|do|match|meet|with|agree to) your(?: \w+){0,3}$")
# From a buyer, these name the seller's price.
_LISTED = phrases(r"""
    (?:list(?:ed|ing)|asking|posted|priced|says)(?: \w+){0,3}$
    (?<!consider )(?<!mind )(?<!about )(?<!to )selling(?: \w+){0,3}$
""")
# "That is only $2 above your last bid" measures an offer, and makes none.
_COMPARES = phrases(r"""
    (?:that|this|which|you) (?:is|are)(?: only| just| \w+ly| still| almost| about| like| over)*$
    you (?:did|took|have|came|went); already; appreciate
""")
_OTHER_BASE = re.compile(
    r"\w+ (?:than|from|at|of) (?!(?:the )?(?:my|our|your|that|this|list|asking|price|\W?\d))\w"
)

_WELCOME = either(r"""
    work; do; suit; seal; close; help; cover; get (?:it|this) done; have to do; i; we; you
    be(?: \w+)? (?:fine|ok|okay|good|great|fair\w*|better|acceptable|possible|doable|my|our)
    be the (?:least|lowest|most|highest|best)
""")
_CONSEQUENCE = re.compile(rf"(?:[\w/]+ ){{0,3}}?(?<!\bi )(?<!\bwe )(?<!you )would (?!{_WELCOME}\b)")
_WILLING = either(r"""
    do; sell; buy; settle; take; accept; agree; sign; offer; supply; deal; close; meet; come; pay
    like; consider; order; commit; ship; deliver; price; put; start; say; need; want; prefer; let
    go; feel (?:\w+ )?(?:better|good|fine|comfortable)
    be(?: \w+)? (?:happy|glad|willing|prepared|able|fine|ok|okay|comfortable|looking)
    be interested; love
""")
_WOULD = rf"(?:i|we) would (?!(?:\w+ly |still )?{_WILLING}\b)"
_SUPPOSED = re.compile(rf"\b{_WOULD}.* at$|\byou think (?:i|we) w")
_THEN_SUPPOSED = re.compile(rf"(?:each )?{_WOULD}")


def since_the_last_turn(before: str) -> str:
    """People run their sentences together, and what an earlier one denies is not this figure."""
    before = re.sub(
        r"^(?:but|so|however|though|and|if not|no$)\b ?| off (?:of )?your hands", "", before
    )
    turn = _TURN.match(before)
    return before if turn is None or _EMBEDS.search(turn[0]) else before[turn.end() :]


def is_a_limit(before: str) -> bool:
    """Negative in form only: "I can't go below 89" names a price at which the writer would deal."""
    return bool(_NEGATIVE_IN_FORM.search(before))


def is_refused(before: str, figure: Numeral) -> bool:
    is_denied = NEGATION.search(before) or _REFUSED_BEFORE.search(before)
    return bool((is_denied and not is_a_limit(before)) or _REFUSED_AFTER.match(figure.after))


def is_mentioned(before: str, figure: Numeral, side: Side | None) -> bool:
    if _TAKES_UP.search(before):
        return False
    if direction(figure) and (_COMPARES.search(before) or _OTHER_BASE.match(figure.after)):
        return True
    is_told = _MENTIONED_BEFORE.search(before) or _MENTIONED_AFTER.match(figure.after)
    return bool(is_told or (side is Side.BUYER and _LISTED.search(before)))


def is_weighed(before: str, figure: Numeral) -> bool:
    """As in "I would be working for nothing at 12", which tells what would follow."""
    is_supposed = _SUPPOSED.search(before) or (
        before == "at" and _THEN_SUPPOSED.match(figure.after)
    )
    is_an_amount = figure.unit is not Unit.PERCENT
    return bool(_CONSEQUENCE.match(figure.after) or (is_supposed and is_an_amount))
