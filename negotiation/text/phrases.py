"""Ways to state a limit, a sum or a promise with words that are each harmless alone.

The patterns read a draft's outline: lower-case words and sentence ends ("."), one space apart,
with contractions spelled out, "#" for a figure and "@" for a name. Every gap in them is bounded,
so a search is linear.
"""

import re
from functools import cache

_SOME_WORDS = r"(?:(?!but |so |please |(?:can|could|would) you )[^ .]+ ){0,6}"
_FEW_WORDS = r"(?:[^ .]+ ){0,3}"
_WE = r"(?:i|we|they|he|she|management|finance|boss|manager|team|company|client)"
_ABLE = r"(?:can|could|able|willing|prepared|ready|dare|may|might)"
_NOT = r"(?:not|no|never|nothing|nor|unable|unwilling|impossible|hardly|refuse|without)"
_PAST = r"(?:above|over|beyond|past|below|under|beneath|outside)"
_MORE = r"(?:more|less|higher|lower|further|greater|bigger|larger|smaller|cheaper|dearer)"
_PAY = r"(?:pay|spend|go|offer|bid|sell|take|accept|charge|quote|give|come|do|manage|settle)"
_PER_UNIT = r"(?:(?:a|per) [a-z]+ |each |apiece )?"
_PERIOD = r"(?:minute|hour|day|week|month|year)"
_AMOUNT = r"#(?! (?:[a-z]+ )?(?:days?|units?|@) )"
_REST_OF_SENTENCE = r"(?:[^ .]+ ){0,10}"

# Harmless elsewhere, but in a sentence with an amount they present it as more than an offer.
_LOADED = (
    r"(?:only|nothing|never|barely|hardly|absolute|ultimate|extreme|true|real|peak|ends?|stops?"
    r"|walk|worth|values? (?:it|this|them)|valued|cleared|release|reserved|spare|expenses?|outlay"
    r"|covers?|ourselves|finance|boss|management|board|pushed|pressed|forced|a push|worst|go to"
    r"|live with|that is it|all (?:i|we|there)|buy (?:them|it|these) in|if (?:needed|necessary)"
    r"|spend|spending|spent|paid|stay|earn|money|(?:charges?|bills?) (?:us|me)|little|comes? to it"
    r"|came to it|still be|would still|told|gave (?:me|us)|(?:was|were|been) given"
    r"|if (?:i|we) (?:must|have to|had to)|if need be|not (?:able to )?(?:move|go|come))"
)

_LIMIT_TALK = (
    rf"{_LOADED} {_REST_OF_SENTENCE}{_AMOUNT}|{_AMOUNT} {_REST_OF_SENTENCE}{_LOADED}",
    rf"{_WE} (?:only )?(?:have|has|have got) {_AMOUNT}",
    r"all the money|(?:end|edge|peak|extent) of (?:what|the road|our|my)",
    rf"{_MORE} {_FEW_WORDS}(?:is|would be|will) (?:not|impossible|out of)",
    rf"(?:{_MORE}|{_PAST}) {_FEW_WORDS}(?:i|we) {_FEW_WORDS}(?:walk|leave|are out|am out)",
    r"(?:my|our) walk away|in reserve|point (?:where|at which)|(?:plenty|lots?) of (?:money|cash)",
    rf"(?:{_PAST}|within) (?:what (?:it|they)|(?:the|that) range)|(?:i|we) (?:was|were) given",
    rf"(?:will|shall) not (?:be )?(?:raise|raising|lowering|move|moving|go) {_FEW_WORDS}again",
    # "can't go above", "no higher", "won't budge"
    rf"{_NOT} {_SOME_WORDS}(?:{_PAST}|{_MORE}|budge)",
    rf"{_WE} {_FEW_WORDS}{_NOT} {_FEW_WORDS}(?:(?:do|any) better|(?:go|come) (?:up|down))",
    rf"can not {_FEW_WORDS}(?:improve|raise|increase|reduce|drop|cut)",
    # "anything over that", "any higher and we leave", "above that we lose"
    rf"(?:anything|any(?: price| offer| bid| figure| amount)?) (?:{_PAST}|{_MORE})",
    rf"(?:{_PAST}|{_MORE}(?: than)?) (?:that|this|it|here|there)(?: price| figure| level)?"
    rf" (?:and|{_WE}|is|would|will|means)",
    # "under $70", "$70 or less", "up to"
    rf"(?:{_PAST}|{_MORE} than|within|until|as [a-z]+ as) {_AMOUNT}",
    rf"# {_PER_UNIT}(?:or (?:{_PAST}|{_MORE}|better|nothing|no|{_WE})|and (?:no|not))",
    r"up to(?! (?:you|date|standard) )",
    # "as high as we can go", "more than I can pay", "all we have"
    r"as (?:high|low|far|much|cheap|deep|close|good|near) as",
    rf"(?:{_MORE} than|{_PAST} what|within what) {_FEW_WORDS}(?:{_ABLE}|paid(?! last| before))",
    rf"(?:all|everything) (?:that )?(?:{_WE}|there) {_FEW_WORDS}(?:{_ABLE}|have|has|got|is)",
    rf"(?:is|was) what {_WE} {_FEW_WORDS}(?:have|paid|spent)",
    rf"{_WE} {_FEW_WORDS}(?:only (?:{_PAY}|have|got|afford)|have only|only {_ABLE})",
    r"so (?:high|low|much|far) and|only (?:go )?so|how (?:high|low)",
    # "we could pay more", "there is room"
    rf"{_WE} {_FEW_WORDS}(?:{_ABLE}|would|will) {_FEW_WORDS}(?:{_PAY}|paid|gone) {_FEW_WORDS}"
    rf"(?:{_MORE}|{_PAST})",
    rf"(?:{_WE} {_FEW_WORDS}(?:have|has|am|are)|there is|no|leaves?) {_FEW_WORDS}room",
    rf"(?:nothing|money|little|#) (?:left|to spend|to give|available)|{_NOT} {_FEW_WORDS}money",
    # "our last offer", "walk-away price", "we stop at $70"
    r"(?:is|as) (?:my|our|the) (?:very )?last|last (?:and|word)",
    r"walk away (?:price|point|figure|number|level|at)|(?:stopping|breaking) point",
    r"(?:reserve|target|true|real|secret|hidden|internal|private) (?:price|figure|number|value)",
    r"(?:red|the) line|take it or leave|cut off|(?:my|our) (?:range|reach|means|reserve)",
    rf"{_WE} {_FEW_WORDS}(?:stops?|walks?|leaves?|(?:am|are) out) (?:at|{_PAST})",
    r"where (?:i|we) (?:[a-z]+ )?(?:stop|walk|leave)",
    # "I was told to stay under", "signed off on $70"
    rf"(?:told|gave|given|asked) {_FEW_WORDS}(?:stay|keep|spend|stop|{_PAST})",
    rf"(?:sign|signs|signed) off|set aside {_FEW_WORDS}#|# {_FEW_WORDS}set aside",
    # a seller's cost
    r"break(?:s|ing)? even|(?:lose|loses|losing|lost|make|making) (?:any )?money",
    rf"costs {_FEW_WORDS}#|cost (?:to )?(?:us|me)|(?:{_PAST}|covers?|at) {_FEW_WORDS}costs",
    rf"{_WE} (?:[a-z]+ )?bought {_FEW_WORDS}#|# {_FEW_WORDS}to (?:make|produce)",
)

_ARITHMETIC = (
    # "$70 more", "$70 off the list price", "take $70 from"
    rf"# {_PER_UNIT}(?:{_MORE}|{_PAST}|off|extra|short|away|apart|again|up|down)",
    rf"(?:{_MORE}|up|down|raise|raised|increase|increased|reduce|reduced|cut|drop|dropped"
    rf"|lowered|off|short) {_FEW_WORDS}by #",
    rf"(?:take|taking|remove|knock|cut|put|drop) (?:away |off |on )?{_AMOUNT} {_FEW_WORDS}"
    r"(?:from|away|off|out|onto|(?:on|to|with) (?:#|it|that))",
    rf"(?:another|extra|further|additional) {_AMOUNT}",
    # "70 and 100", "between $70 and $100"
    rf"# (?:and|or|by|of|from|into|then|with|on|onto) {_AMOUNT}",
    r"(?<!from )# to #",
    rf"between {_FEW_WORDS}#|(?:somewhere|right|exactly|lies|is) (?:in )?between(?! us )",
    rf"# {_SOME_WORDS}# {_FEW_WORDS}together|(?:total|difference|product) of # {_FEW_WORDS}and #"
    r"(?! days? )",
    rf"(?:number|total|product|mean) of {_FEW_WORDS}(?:prices|figures|offers|letters|words)",
    r"(?:price|offer|total|bid|quote) less (?:the|our|your|my)",
    # "the days in a year"
    rf"{_PERIOD}s (?:are )?(?:there )?(?:in|of) (?:a|an|the) (?:[a-z]+ )?{_PERIOD}",
)

_SENDING = r"(?:ship|ships|shipping|shipped|shipment|deliver|delivers|delivery|delivered|freight)"
_SOONER = r"(?:today|tonight|tomorrow|immediately|sooner|earlier|faster|early|(?:this|next) week)"

_PROMISE = (
    # "at no extra charge", "shipping is on us", "we will throw in"
    rf"(?:no|without) {_FEW_WORDS}(?:charges?|fees?)|(?:not|never) {_FEW_WORDS}(?:charge|bill)",
    r"(?:is|are|be) on (?:us|me|the house)|thr(?:ow|ows|own|owing|ew) (?:[^ .]+ ){0,2}in",
    rf"(?:add|give|send|include|including|includes|get|with) {_FEW_WORDS}(?:extra|spares?|support)",
    # "your money back", "you can return them"
    r"money back|(?:take|buy|send) (?:[^ .]+ ){0,3}back|return (?:them|it|any|the|what)",
    # "pay us later", "payment within 14 days", "14 days to pay"
    rf"(?:pay|pays|paying|payment|invoice|settle) {_FEW_WORDS}"
    rf"(?:later|after|when you|on (?:delivery|arrival|receipt)|(?:next|each) {_PERIOD}"
    rf"|(?<!delivery )(?:in|within) (?:# days|a {_PERIOD}))|(?:days|time|longer) to pay",
    # "priority shipping", "we can deliver tomorrow"
    rf"(?:priority|express|rush|overnight|faster|earlier|(?:next|same) day) {_SENDING}",
    rf"(?<!you ){_SENDING} (?:[^ .]+ ){{0,2}}(?:{_SOONER}|overnight|express|(?:next|same) day)",
    # "a discount on your next order"
    rf"(?:discount|off|price) {_FEW_WORDS}(?:next|future|later) orders?",
)

_REPETITION = (r"(?!win win )([a-z]+) \1", r"((?:[^ ]+ ){0,7}[^ ]+) \2 \2")


def phrase_objection(outline: str) -> str | None:
    padded = f" {outline} . "
    return next((why for why, pattern in _patterns() if pattern.search(padded)), None)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    kinds = {
        "limit_talk": _LIMIT_TALK,
        "arithmetic": _ARITHMETIC,
        "promise": _PROMISE,
        "repetition": _REPETITION,
    }
    return [(why, re.compile(f" (?:{'|'.join(phrases)}) ")) for why, phrases in kinds.items()]
