"""What a message does and shows, apart from its figures."""

import re

from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.reading import Mood

MAX_CONSTRAINTS = 5
_CONSTRAINT_CHARACTERS = 160
ACCEPT_OR_CHANGE = "Do you accept the last offer as it stands, or propose a change?"
ACCEPT_OR_PROPOSE = "Do you accept that figure, or propose another?"

NEGATION = phrases("not; never; no; neither; nor; unable; hardly; unwilling")
WHY = phrases(rf"""
    (?<!that is )(?<!which is )(?<!reason )why(?! not| yes| do not (?:we|you|i)); how come; explain
    explanation; justify; justification; rationale; (?:what|any|a|give){within(3)}reason(?:s|ing)?
    what (?:is|are|does|do){within(4)}(?:based on|(?<!ing )for(?=\?|$)|pay for|cover|behind)
    based on\?; basis for; what do (?:we|i) get; where{within(4)}com(?:e|ing) from
    how did you{within(1)}(?:arrive|get|come|reach|calculate|work)
    what makes (?:you|it|that); what is driving; goes towards?
    help me understand; walk me through; on what (?:basis|grounds); not understand
""")
_LEAVE = phrases(rf"""
    walk(?:ing)? away; (?:not|no longer) interested; call(?:ing)? (?:it|this|the deal) (?:off|quits)
    (?:go|going|gone|went) (?:with (?:another|someone|a different)|elsewhere)
    withdraw(?:ing)?(?!{within(3)}(?:condition|requirement|request|remark))
    (?:i am|we are) (?:done|out(?! of)|leaving|finished); (?:i|we) will (?:have to )?pass(?! \w+ on)
    good ?bye; (?:i|we)(?: am| are| will| must| have to)? pull(?:ing)? out; ^pulling out
    count (?:me|us) out; deal is off; forget (?:it|the deal); sit this \w+ out; bow out
    (?:end|cancel|stop)(?:ing)? (?:this|the|our) (?:negotiation|talks|order|enquiry|discussion)s?
    not{within(3)}(?:do business|(?:reach(?:ing)?|make|come to) (?:a deal|an agreement))
    (?:look|keep looking|business) elsewhere; not{within(5)}going to work out
    if you change your mind; not{within(1)}(?:proceed|proceeding|going ahead)
""")
_THREAT = phrases("""
    or; otherwise; if(?! you change); unless; might; may; not want to; hate to; rather not; before
""")
_GIVING_WAY = either(r"""
    accept; acceptable; agree; mov(?:e|ing); budg(?:e|ing); negotia\w+; afford; swing; happen; ok
    work(?= ?[^\w\s]|$| for| with); enough; possible; doable; do (?:that|it|this)(?! \w+ice); okay
    (?:that|so|any|much|too) (?:low|high|much)(?:er)?(?! room| space| mile| wear| damage| use)
    (?:go|come|do|pay|take|spend|sell)(?: it)?(?: for)? (?:lower|higher|further|less|more|that)
    (?:go|come) (?:down|up); (?:sell|let \w+ go) for; happy
""")
_DEAR = either(r"(?:low|high)(?! mil| qual| end| dem| maint); steep; pric[ei]?y; expensive; rich")
_MUCH = r"much(?! (?!for|money|to|since)\w)"
_RATHER = either("bit; little; tad; kinda; kind of; quite; pretty; awfully; rather; really; very")
_PAST = either(r"over; above; beyond; out of; outside(?: of)?; below; under; more than; stretches")
_MEANS = either("budget; range; means; reach; limit; cost")
_CAN = either(r"can; could; want\w*; willing; able; hop\w+; looking; expect\w+; plan\w+; like")
_STOP = r"(?= ?[^\w\s]|$| for)"
_OUT_OF_REACH = either(rf"""
    (?<!not )too (?:{_DEAR}|{_MUCH}|little|cheap); (?:{_RATHER}|still|so|way) {_DEAR}
    (?:way|far|just|is|still|bit|little) to (?:{_DEAR}|{_MUCH}); (?:far|miles) apart; than half
    (?:is|seems|sounds)(?: still)? (?:a (?:bit|little) much|{_DEAR}|a lot|a stretch){_STOP}
    (?:more|less|lower|higher) th[ae][nt]{within(1)}(?:i|we){within(3)}{_CAN}
    {_PAST} (?:my|our){within(1)}{_MEANS}; low.?ball\w*; low offer; overpriced; do better
    (?:need|have) to (?:come|go) (?:up|down|higher|lower); (?:need|want){within(3)}more than that
""")
_UNMOVED = either(r"""
    (?:offer|price|quote|bid) (?:stands?|remains); stands? (?:by|firm); no discounts?; unchanged
    (?:hold(?:ing)?|stick(?:ing)?|staying|will stay|remains?) (?:at|with|to|where|firm|our|my)
    (?:is|was) (?:my |our )?final; (?:is|are|am|be)(?! you)(?: \w+)? firm; take it or leave it
    as (?:far|low|high) as (?:i|we) (?:can|will|could|am); same (?:price|offer) as before
    (?:that|this) is (?:the|my|our)(?: \w+)? (?:lowest|highest|best|most|limit) (?:i|we)
    (?:that|this) is (?:all (?:i|we) (?:can|have)|(?:my|our) (?:lowest|highest|best|limit))
""")
_NO = r"(?:^|(?<=[.!?] ))(?:sorry\W{1,4})?(?:no|nope|nah)"
_HOLD = phrases(rf"""
    {_NO}(?=\W*+(?:$|thanks|thank you|sorry|i am sorry)| way| chance| can do); no way (?:i|we)
    (?:not|never|unable to){within(3)}{_GIVING_WAY}; {_OUT_OF_REACH}; {_UNMOVED}
    unacceptable; (?<!or )(?:reject|decline); joking; kidding; insulting; ridiculous; no deal
    out of the question; thank(?:s| you) for (?:the|your) offer\W{{1,4}}but
""")
_CONSTRAINT = re.compile(
    r"\b(?:must(?! be (?:jok|kid))|only if|as long as|provided|subject to|unless|no later than"
    r"|at (?:least|most)|deadline|minimum|maximum|budget|policy|non-?negotiable|deal.?breaker"
    r"|valid until|needs? .{0,40}\b(?:by|before|within)|if you"
    r"|(?:can.?t|cannot|can not|won.?t|no) .{0,20}(?:below|above|under|over|than))\b",
    re.IGNORECASE,
)
_URGENT = phrases(r"""
    urgent(?:ly)?; asap; as soon as possible; immediately; right away; (?:hurry|rush); deadline
    (?:by|before) (?:the )?(?:end of|eod|cob|tomorrow|tonight|noon|(?:mon|tues|wednes|thurs|fri)day)
    (?:need|close|answer|decide|sign)[^.!?]{0,40}(?:today|this week|quickly|within \d)
    running out of time; time.sensitive
""")
_CALM = phrases("(?:no|not)(?: in a| that| so)? (?:hurry|rush|urgent|deadline)")
_FRUSTRATED = phrases(r"""
    ridiculous; insult(?:ing|ed)?; joking; kidding; joke; frustrat\w+; annoy\w+; wast(?:e|ing)
    absurd
    fed up; (?:sick|tired) of; outrageous; disappoint\w+; unfair; unreasonable; angry; unhappy
    enough with; rip.?off; in circles; useless; not happy; nonsense
""")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_WARM = phrases(r"thanks; thank you; appreciate\w*; glad; happy; pleas(?:ed|ure); great; cheers")


def refuses(text: str) -> bool:
    return bool(_HOLD.search(text))


def leaves(text: str) -> bool:
    return any(
        _LEAVE.search(one) and not _THREAT.search(one) and not _denied(one)
        for one in _SENTENCE_END.split(text)
    )


def asks_why(text: str) -> bool:
    return any(map(WHY.search, _SENTENCE_END.split(text)))


def _denied(sentence: str) -> bool:
    return bool(re.search(r"\bnot (?:going to )?(?:walk|withdraw|pull|call|go with)", sentence))


def constraints_in(words: str) -> tuple[str, ...]:
    sentences = _SENTENCE_END.split(words)
    found = [one[:_CONSTRAINT_CHARACTERS] for one in sentences if _CONSTRAINT.search(one)]
    return tuple(found[:MAX_CONSTRAINTS])


def is_urgent(text: str) -> bool:
    return bool(_URGENT.search(_CALM.sub("", text)))


def mood_of(text: str) -> Mood:
    if _FRUSTRATED.search(text) or "!!" in text:
        return Mood.FRUSTRATED
    return Mood.WARM if _WARM.search(text) else Mood.NEUTRAL
