"""What a message does and shows, apart from its figures."""

import re

from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.reading import Intent, Mood, Unclear

MAX_CONSTRAINTS = 5
_CONSTRAINT_CHARACTERS = 160
ACCEPT_OR_CHANGE = "Do you accept the last offer as it stands, or propose a change?"
ACCEPT_OR_PROPOSE = "Do you accept that figure, or propose another?"

NEGATION = phrases("not; never; no; neither; nor; unable; hardly; unwilling")
WHY = phrases(rf"""
    (?<!that is )(?<!which is )why(?! not| do not (?:we|you)); how come; explain; explanation
    justify; justification
    rationale; (?:what|any|a|give){within(3)}reason(?:s|ing)?; based on\?; basis for
    what{within(5)}(?:based on|for(?=\?|$)|pay for|cover|behind); what do (?:we|i) get
    how did you{within(1)}(?:arrive|get|come|reach|calculate|work)
    where{within(4)}com(?:e|ing) from
    what makes (?:you|it|that); what is driving; goes towards?
    help me understand; walk me through; on what (?:basis|grounds); not understand
""")
_LEAVE = phrases(rf"""
    walk(?:ing)? away; (?:not|no longer) interested; call(?:ing)? (?:it|this|the deal) (?:off|quits)
    (?:go|going|gone|went) (?:with (?:another|someone|a different)|elsewhere)
    withdraw(?:ing)?(?!{within(3)}(?:condition|requirement|request|remark))
    (?:i am|we are) (?:done|out(?! of)|leaving|finished); (?:i|we) will (?:have to )?pass(?! \w+ on)
    good ?bye; (?:i|we)(?: am| are| will| must| have to)? pull(?:ing)? out; ^pulling out
    count (?:me|us) out; deal is off; forget (?:it|the deal)
    (?:end|cancel|stop)(?:ing)? (?:this|the|our) (?:negotiation|talks|order|enquiry|discussion)s?
    sit this \w+ out; bow out; not{within(3)}do business
    business elsewhere; not{within(1)}(?:proceed|proceeding|going ahead)
""")
_THREAT = phrases("or; otherwise; if; unless; might; may; not want to; hate to; rather not; before")
_GIVING_WAY = either("""
    accept; acceptable; agree; work; mov(?:e|ing); budg(?:e|ing)
    enough; possible; do (?:that|it|this); ok; okay
    go (?:any )?(?:lower|higher|further); happy
""")
HOLD = phrases(rf"""
    ^(?:no|nope|nah)(?= ?[,.!]|$| thanks| thank you| way| deal| chance| can do)
    too (?:low|high|much|little|expensive|steep|cheap|far); stands?(?= ?[,.!]|$| by| firm)
    (?:not|never|unable to){within(3)}{_GIVING_WAY}
    unacceptable
    (?:hold|holding|stay|staying|stick|sticking|remain|remains) (?:at|with|to|where|firm|our|my)
    (?:is|was) final; (?:is|are) firm; do better; reject; decline; joking; kidding; insulting
    ridiculous
    as (?:far|low|high) as (?:i|we) can
    take it or leave it; unchanged; no deal; out of the question; same (?:price|offer) as before
""")
_YES = either("""
    deal; agreed; accept; accepted; done; sold; yes; yep; yeah; ok; okay; fine; alright; all right
    sure; confirmed
""")
_BARE_YES = phrases(rf"(?:^|(?<=[,.!] )){_YES}(?= ?[,.!]|$| then| deal)")
_COURTESY = phrases(f"""
    {_YES}; thanks; thank you; please; then; great; good; perfect; cheers; very much; hi; hello
    send(?: over| me| us)? the (?:paperwork|contract|po|order|invoice)
""")
_ACCEPT = phrases(r"""
    (?:i|we)(?: will| can| hereby| gladly)? (?:agree(?! that| with you)|take it|take that)
    (?:i|we)(?: will| can| hereby| gladly)? accept(?= ?[,.!?]|$| (?:it|that|this|your|the|at|\W?\d))
    (?:i|we) (?:can|will) do (?:that|it)(?= ?[,.!]|$); sounds like a deal; ^sold (?:for|at)
    (?:i|we)(?: will| can)? accept (?=if|but|as long|provided|subject|on|and|so)\w+
    (?:that|this|it|\d) (?:works|will work|will do|is (?:fine|acceptable|ok|okay|agreed|a deal))
    works for (?:me|us); sounds (?:good|fair|fine|great); (?:have|got)(?: yourself)? a deal
    go ahead
    go on then; let us (?:do it|do that|proceed); happy (?:with (?:that|this|your offer)|to accept)
    (?:offer|terms) accepted; \d it is; can live with that; you win
    go with your (?:number|price|offer|figure); you are on
""")
_HEDGE = phrases("""
    if; as long as; provided; providing; subject to; unless; but; assuming; only; except; however
    on condition; once; pending; maybe; perhaps; might; probably; in principle; when
""")
_PUTTING_OFF = phrases("""
    let me (?:think|check|ask|see|look); get back to you; think (?:about it|it over)
    will (?:check|ask|look)
    need to (?:check|think|ask|speak|talk); (?:i|we) (?:see|understand|hear you); got it; noted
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


def intent_of(text: str) -> Intent:
    """For a message that proposes nothing. Raises `Unclear` for a yes with strings attached."""
    sentences = _SENTENCE_END.split(text)
    if any(
        _LEAVE.search(one) and not _THREAT.search(one) and not _denied(one) for one in sentences
    ):
        return Intent.LEAVE
    if any(map(WHY.search, sentences)):
        return Intent.WHY
    if any(map(HOLD.search, sentences)):
        return Intent.HOLD
    agreeing = [one for one in sentences if _ACCEPT.search(one) or _BARE_YES.search(one)]
    if not agreeing or _PUTTING_OFF.search(text):
        return Intent.NONE
    doubts = re.sub(r"no (?:problem|worries)", "", text)
    # "Yes, we have them in blue" may answer something else.
    says_more = not _ACCEPT.search(text) and len(re.findall("[a-z]+", _COURTESY.sub("", text))) > 2
    if says_more or _HEDGE.search(doubts) or NEGATION.search(doubts) or agreeing[0].endswith("?"):
        raise Unclear(ACCEPT_OR_CHANGE)
    return Intent.ACCEPT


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
