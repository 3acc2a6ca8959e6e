"""The wordings in which an amount is put forward.

A frame touches its figure: it ends the words before it, or opens the words after it. So a word
of haggling elsewhere in the clause makes no offer of a year, a mileage or a model number.
"""

import re

from negotiation.reading.numerals import Numeral, Unit
from negotiation.reading.patterns import either, phrases, within
from protocol.rulebook import Side

_SUM = either("price; pricing; offer; total; rent; rate; sum; bid; amount")
# These stand between a frame and its figure, and change nothing.
_PADDING = either(rf"""
    about; around; roughly; approximately; almost; just; only; like; say; maybe; perhaps; possibly
    probably; even; still; really; at (?:least|most); more; up ?to; now; towards?; somewhere
    along the lines of; in the (?:range|ballpark|neighbou?rhood) of; (?:closer?|near(?:er)?)(?: to)?
    (?:an?|the|my|our|your)(?: \w+){{0,2}} {_SUM}(?: of| at)?
    the(?: full| whole)?; your; as (?:low|high|much|little) as; no (?:more|less|\w+er) th[ae]n
    an? (?:even|flat|firm|cool|solid|round); something; (?:in )?cash; going to (?:have to )?be
""")


def _leading(alternatives: str) -> re.Pattern[str]:
    """Matches any of them at the end of the words before a figure."""
    return re.compile(rf"(?<![a-z]){either(alternatives)}(?:\W{{1,4}}{_PADDING}){{0,4}}\W{{0,4}}$")


# Verbs that take the amount itself, the amount after "for", and the amount after "to".
_OFFERING = either(r"""
    do(?:ing)?; go(?:ing)?; tak(?:e|ing); ac+ept(?:ing)?; of+er(?:ing)?; pay(?:ing)?; giv(?:e|ing)
    bring; spend(?:ing)?; afford; swing; manage; consider(?:ing)?; try; say; propos(?:e|ing); bid
    suggest; match; quote; counter; mak(?:e|es|ing) (?:it|that); call (?:it|that); meant?; need
    (?:come up|live|go|happy|fine|ok|okay|good|comfortable|work|deal|settle|counter) w(?:ith)?
    (?:how|what) ?a?bout; (?:would|could|can|will|to) (?:like|get|be getting); agree; settle; toss
    approved; hand; gimme; charge; chance of; (?:scrape|get|put) together; (?:stump|cough) up
""")
_DEALING = either(r"""
    sell(?:ing)?; buy(?:ing)?; purchas(?:e|ing); tak(?:e|ing); let(?:ting)?; giv(?:e|ing); do; get
    part(?:ing)?; (?:you (?:can|could|may)|(?:can|could|may) (?:i|we)) have; rent; lease; settle
    yours; confirm(?:ed)?; sign(?:.off)?; bring; split; pay; start; drop; push; go; deal; sold
    agree; meet; supply; of+er; close; ac+ept; shake; (?:re)?quote; grab; ok(?:ay)?; happy; leave
    (?:like|love|want) (?:it|them|this); pick(?: \w+)? up(?! at); put me down; make it; comfortable
    throw in; include; deliver; interested; to have
""")
_SHIFTING = either(r"""
    com(?:e|es|ing); go(?:ing)?; drop(?:ping|ped)?; lower(?:ing|ed)?; reduc(?:e|ing); rais(?:e|ing)
    bring(?:ing)?; mov(?:e|ing); cut; knock; bump; stretch; round; increase; get; agree; take; step
    budge; trim(?:med)?; push; say; open; negotiate; discount; adjust; change
    (?:^|(?<=will )|(?<=can ))(?:up|down)
""")
_OWN_FIGURE = either(r"""
    of+er; counter(?:.?offer)?; bid; quote; best; lowest; highest; (?<!at )(?:most|least); final
    max(?:imum)?; minimum; limit; bottom(?: line| dollar)?; mine; total; unit (?:price|cost)
    (?:fair\w*|reasonable|better|my|our) price; (?:my|our) (?:number|figure); low as; high as
    (?:can|could|will|would) (?:do|go|pay|offer|afford|spend|take|accept|give)
""")
_IS = either("""
    is(?: for)?; are; (?:would|will|should)(?: have to)? be; stands at; remains; comes to; of; at
    (?:has|needs) to be
""")
_LEADS = _leading(rf"""
    {_OFFERING}(?: you| me| us| ya| it)?; {_DEALING}{within(11)}(?:for|fro|at|on)
    {_SHIFTING}{within(6)}to; {_OWN_FIGURE}(?:[\w ()]{{0,40}} {_IS})?
    (?:price|\w+est) (?:i|we){within(6)}{_IS}; meet{within(4)}(?:in|with|around)
    (?:middle|half.?way|difference|ground|compromise)(?: with| and| {_IS})?
    how (?:is|does|would|do you feel about)
""")
# A clause with none of these, and with a subject, tells of someone or something else.
_PARTY = phrases("""
    i; id; iam; we; you; ya; me; us; my; our; yours?; (?:how|what) about; willing; please; final
    order; total; price; to (?:buy|pay|do|offer)
""")
_NO_SUBJECT = re.compile(
    either(r"""
        ok\w*; alright; yes; yeah; no; well; so; and; but; then; now; just; only; maybe; sure; \w+ly
        can; could; would; will; \w+ to; the; that; this; these; they; any; lets; prob; n; \W
    """).join((r"(?:", r" ?){0,6}"))
)
_WILLING = phrases(r"""
    (?:i|we|you)(?: \w+)? (?:can|could|will|would|need|want); (?:can|could|will|would) (?:i|we|you)
    (?:i am|we are) (?:\w+ to|offering); (?:i|we)(?: \w+ly)? offer; (?:how|what) about; willing
    let (?:us|me); hoping; ^(?:an?$|ok\w*|just|only|another|maybe|then|give|take|knock|add|\w+ing)
""")

_WISHES = _leading(rf"""
    (?:ask(?:ing)?|hop(?:ing|ed)|look(?:ing)?|think(?:ing)?|want(?:ed|ing)?)(?: for| of| at)?
    (?:hoping|looking|wanted|wanting|trying|planning|aiming){within(5)}(?:for|at|to|pay|spend|get)
    (?:stay|keep it)(?: under| below| at)?; (?:working|be there|show up) with; saved up
    prefer; (?:i am|we are) at; (?:budget(?:ing)?|range)(?:{within(3)}(?:{_IS}|for))?
""")
_LISTING = either("""
    selling; offering; asking; list(?:ed|ing); priced; posted; starting; sale; available; renting
    firm; hold(?:ing)?; stay(?:ing)?; stick(?:ing)?
""")
_SELLERS_WISHES = _leading(rf"""
    {_LISTING}{within(5)}(?:for|at|on|to|with); (?:steal|bargain) (?:at|for)
    (?:price|pricing|rent)(?:{within(4)}{_IS})?
""")
_BUYERS_WISHES = _leading(r"(?:i|we)(?: \w+){0,2} (?:have|got)(?: is)?")
_IT_IS = _leading("(?:it|they|that|this) (?:is|are|will be|would be)")

_GOOD = either(r"""
    fine; ok\w*; alright; good; great; fair\w*; reasonable; acceptable; agreeable; doable; possible
    perfect\w*; steal; fantastic; awesome; better; right; appropriate; deal; enough; manageable
""")
_UTMOST = either(r"""
    best; lowest; highest; most; least; max\w*; final; limit; bottom; floor; offer; done
    as (?:low|high|far)
""")
_SEEMS = either("is; sounds?; seems?; (?:would|will|could|should) be")
_PER = r"(?:(?:each|apiece|cash|even|total|for \w+(?: \w+)?|(?:an?|per|/) ?\w+) ){0,2}"
_CLOSES = either(rf"""
    it is$; it is (?:then|thanks); (?:would |will |could |should |might )?(?:works?|suits?)
    {_SEEMS}{within(4)}{_UTMOST}; (?:lowest|final|best|last) (?:offer|price)
    (?:would|will) (?:do|seal|close|get (?:it|this) done); does$; then$
    is (?:all|what|where) (?:i|we); is (?:my|our); (?:in )?cash; firm; final; tops; max; obo
    out the door; take it or leave
""")
_FOLLOWS = re.compile(rf"{_PER}{_CLOSES}\b")
_PRAISED = re.compile(rf"{_PER}{_SEEMS}{within(4)}{_GOOD}\b")
# "Is 85 ok?" and "would 85 work?"
_ASKS = phrases("(?:is|would|will|does|could)$")
_WELCOME = either(rf"(?:be|sound|seem)(?: \w+){{0,2}} {_GOOD}; {_GOOD}; work; do; sound; something")
_ASKED = re.compile(rf"{_PER}{_WELCOME}\b")

_OPENERS = phrases(r"""
    ok(?:ay)?; alright; fine; well; so; then; and; but; or; now; yes; yeah; no; just; only; maybe
    perhaps; sure; hm+; oh; say; deal; great; very; good; for(?: you)?; at; please; how; even
    about; around
""")
_QUALIFIES = re.compile(
    r"(?:an?|w(?:ith)?|on|for|and|in|all|or|to|(?:in|ex)cl\w*|ex|before|plus|each|ea|per|apiece|i|we"
    r"|delivered|total|altogether|overall|instead|if|you)\b|[/+]"
)
_EACH = re.compile(r"(?:each|ea|apiece|(?:per|an?|/) ?(?:unit|piece|pc|pair|set|box|case))\b")


def proposes(before: str, after: str) -> bool:
    """Whether these words offer the amount between them."""
    is_asked = _ASKS.search(before) and _ASKED.match(after)
    frame = _LEADS.search(before)
    is_led = frame and (_PARTY.search(before) or _NO_SUBJECT.fullmatch(before[: frame.start()]))
    return bool(is_asked or is_led or _FOLLOWS.match(after))


def proposes_a_step(before: str) -> bool:
    """Whether "$5 off" or "5 more" after these words is offered, and not merely reported."""
    return not before or bool(_WILLING.search(before))


def wishes(before: str, figure: Numeral, side: Side | None) -> bool:
    """Whether they name what the writer asks, has, hopes for or thinks fair."""
    if _PRAISED.match(figure.after) and not proposes(before, ""):
        return True
    if side is Side.BUYER:
        return bool(_WISHES.search(before) or _BUYERS_WISHES.search(before))
    is_a_tag = (figure.unit is Unit.MONEY or before.endswith(" be")) and _IT_IS.search(before)
    return bool(is_a_tag or _WISHES.search(before) or _SELLERS_WISHES.search(before))


def hints(before: str, figure: Numeral) -> bool:
    """Whether the amount is given as a price would be, in a wording that no frame knows."""
    is_placed = _WILLING.search(before) and before.endswith((" for", " to", " at"))
    return bool((is_placed and ends_a_phrase(figure)) or _EACH.match(figure.after))


def stands_alone(figure: Numeral) -> bool:
    """Whether the figure is all of its clause, or opens it and is then only qualified."""
    is_in_a_list = figure.follows_a_figure and figure.unit is Unit.BARE and figure.before == "or"
    if is_in_a_list or re.search(r"\w", _OPENERS.sub("", figure.before.rpartition(":")[2])):
        return False
    return len(re.findall(r"\w+", figure.after)) <= 1 or bool(_QUALIFIES.match(figure.after))


def ends_a_phrase(figure: Numeral) -> bool:
    """Whether no word follows that the figure might be counting."""
    return not figure.after[:1].isalpha() or bool(_QUALIFIES.match(figure.after))
