"""Whether the writer proposes a figure, refuses it or only mentions it."""

import re
from enum import Enum, auto

from negotiation.reading.intents import NEGATION, WHY
from negotiation.reading.numerals import STEPS, Clause, Numeral, Unit
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.price import direction


class Attitude(Enum):
    PROPOSED = auto()
    REFUSED = auto()
    MENTIONED = auto()
    UNSURE = auto()
    # Something is said to follow from it, which may be good or bad.
    WEIGHED = auto()


_BEYOND = either(r"below; above; under; over; past; beyond; (?:\w+er|less|more) than")
# Negative in form only. "I can't go below 89" names the price at which the writer would deal.
_NOT_A_REFUSAL = phrases(rf"""
    (?:not|no|never|nothing){within(4)}{_BEYOND}$
    (?:can|could|would|will) not you; why (?:do )?not; not mind; no (?:problem|worries); not only
""")
_RUIN = either(r"giv\w+ (?:\w+ ){1,2}away; go(?:ing)? (?:broke|bust|under(?! ?$)); out of business")
_REFUSED_BEFORE = phrases(rf"""
    if only; would (?:love|have \w+ed) to; (?:would|could) have (?:done|taken); {_RUIN}
    decline; reject; refuse; wish; forget; impossible; instead of; rather than; than$; doubt
    crazy; mad; foolish; (?:lose|losing) money; if (?:i|we) (?:did|went|took|sold|paid)
    (?:hard|difficult|struggle) to; too (?:low|high|much) at
""")
_REFUSED_AFTER = re.compile(
    r"(?:[\w/'-]+ ){0,7}?"
    + either(rf"""
    {_RUIN}
    (?:is|are|does|do|will|would|can|could)(?: just| \w+ly| still)? (?:not|never|no)\b(?! prob)
    too \w+; impossible; out of the question; unacceptable; unrealistic; unworkable; ridiculous
    insult\w*; a joke; lose; loss; (?:is|seems|feels)(?: a bit| very| rather)? (?:steep|low|high)$
    below (?:our|my) cost; (?:over|above|beyond) (?:our|my); non.?starter; off the table; no way
    barely; kill; bankrupt; no good; not (?:possible|ok|okay|enough|acceptable|feasible)
    """)
    + r"\b"
)
_CHARGE = either("freight; shipping; postage; tax; vat; duty; deposit; setup; tooling; samples?")
_MENTIONED_BEFORE = phrases(rf"""
    said; asked; offered; wrote; mentioned; quoted; proposed; suggested; paid; charged; spent
    (?<=\w )sold; sold(?! (?:for|at)$)
    (?:was|were)(?! thinking| hoping); did you; thank(?:s| you) for; moq; minimum order; quantity
    your offer; used to; normally; usually; previously; earlier; originally
    last (?:year|time|month|quarter|season|order); from$
    your(?!s| (?:\w+ )?to$|.* (?:can|will) )(?: \w+){{0,3}}$
    (?<!if )you (?:want|are (?:asking|offering|at)|offer|ask); competitors?; others?
    another(?! \w+ at$|$)
    elsewhere; rivals?; list(?: price)?(?: is| of)?$; retail\w*; msrp; market; currently
    (?:our|my|production) costs?; costs? (?:us|me); margins?; rose; risen; fell; fallen; grew
    inflation
    (?:is|are|gone|went) (?:up|down)(?: by)?$; increased; lost; saved?; (?:i am|we are)$
    {_CHARGE}{within(2)}(?:is|are|be|costs?|adds?|of|at)$
    in stock; (?<!can )have$
""")
_MENTIONED_AFTER = re.compile(
    r"(?!(?:each )?(?:ex|excl\w*|incl\w*|before|without|plus) )(?:[\w/]+ ){0,3}?"
    + either("""
    last (?:year|time|month|quarter|season); earlier; previously; elsewhere; ago; was; sure; certain
    in stock; you (?:offered|quoted|proposed|mentioned); of (?:our|the|my); since; deposit; vat; tax
    """)
    + r"\b|(?:for |in )?(?:shipping|freight)$|(?:\w+ )?(?:fee|charge|surcharge)\b"
)
# "That is only $2 above your last bid" measures an offer, and makes none.
_COMPARES = re.compile(r"\b(?:that|this|which|you) (?:is|are)(?: only| just| barely| still)*$")
_QUALIFIES = re.compile(
    r"(?:an?|with|on|for|and|in|all|or|to|(?:in|ex)cl\w*|ex|before|plus)\b|[/+]"
)
_WELCOME = either("""
    work; do; suit; seal; close; help; cover; get (?:it|this) done; have to do; i; we; you
    be(?: \\w+)? (?:fine|ok|okay|good|great|fair\\w*|better|acceptable|possible|doable|my|our)
""")
_CONSEQUENCE = re.compile(rf"(?:[\w/]+ ){{0,3}}?(?<!\bi )(?<!\bwe )would (?!{_WELCOME}\b)")
_WILLING = either(r"""
    do; sell; buy; settle; take; accept; agree; sign; offer; supply; deal; close; meet; come; pay
    like; consider; order; commit; ship; deliver; price; put; start; say; need; want; prefer
    go ahead; let; be(?: \w+)? (?:happy|glad|willing|prepared|able|fine|ok|okay|comfortable|looking)
""")
# "I would be working for nothing at 12" tells what would follow, and offers nothing.
_WOULD = rf"(?:i|we) would (?!(?:\w+ly |still )?{_WILLING}\b)"
_SUPPOSED = re.compile(rf"\b{_WOULD}.* at$")
_THEN_SUPPOSED = re.compile(rf"(?:each )?{_WOULD}")
# A fresh proposal starts here, whatever the clause said before it.
_TURN = re.compile(r".*\b(?=(?:i|we) (?:can|could|will|would) (?!not)|how about|let us |now\b)")
_PROPOSING = phrases("""
    do; offer; offering; propose; suggest; accept; agree; take; pay; give; go; come; meet; say; make
    settle; sell; supply; manage; stretch; live with; consider; about; price; quote; requote
    counter
    bid; need; want; like; best; lowest; highest; final; deal; works?; fine; ok; okay; doable
    possible
    acceptable; sound; can; could; would; will; let; willing; prepared; happy; thinking; meant; mean
    each; apiece; per; ea; total; comes to; make it; makes it; it is; try; now; only; call it
    down for
    low as; high as; appropriate; fair; reasonable; most; looking; asking; does; is$; then; unit
    lot
    hoping; revised; sign.off; round; yours; dropping; lower; raise; move; holding; staying
    altogether; overall; everything; order
    piece; sold; (?:stump|cough) up; (?:we are|i am) at$
""")
_LEADS_TO_PRICE = phrases("""
    do; offer; offering; propose; suggest; accept; take; pay; you; me; us; to; at; for; of; say
    about
    is; be; it; with; on; manage; consider; need; want; like; price; total; bid; quote; counter
    meant
    mean; mind; now; only; just; maybe; perhaps; around; ok; okay; fine; so; but; then; or; than
    not
    below; above; under; over; go; match; try; thinking; between; asking; charge; no; yes; nor; and
    even; are; does; would; will; pay; get; sell; spend; least; most; make; up; minimum
""")
_FOLLOWS_PRICE = phrases("""
    per; each; ea; apiece; a; an; is; it; works?; would; will; does; for; if; and; or; to; with; on
    at
    in; then; ok; okay; please; pls; instead; total; altogether; overall; all; delivered; flat; firm
    final; sounds?; seems?; not; now; today; as; i; we; you; max; tops; rather; off; less; more
    even
    later; this; that; should; could; might; can; fine; deal; plus; including; incl; nor; by; when
    net; from; ex; excl[a-z]*; before; without; freight; shipping; cash; fob; only
    min(?:imum)?$
""")
_NAMES_A_NUMBER = phrases(r"""
    (?<!meet )(?:me|us) (?:on|at)$; as of$
    (?:open|call|talk|speak|chat|meeting|back|arrive)s?(?: is)? (?:at|on)$
""")


def stances(clause: Clause) -> list[Attitude]:
    """One for each figure. Those joined by a bare "or" share a refusal."""
    found = [_stance(figure, clause.text) for figure in clause.figures]
    joined = [n for n, one in enumerate(clause.figures) if n and one.before in ("or", "nor", "-")]
    for number in [*joined, *reversed(joined)]:
        for shared in (Attitude.REFUSED, Attitude.MENTIONED):
            if shared in found[number - 1 : number + 1]:
                found[number - 1] = found[number] = shared
    return found


def is_a_range(clause: Clause, found: list[Attitude]) -> bool:
    """Whether it offers a span or a choice, as in "85 to 90" or "2% or 3%"."""
    return any(
        figure.before in ("or", "to", "-", "/", "or maybe", "or even")
        and found[number - 1] in (Attitude.PROPOSED, Attitude.UNSURE)
        and {figure.unit, clause.figures[number - 1].unit} <= set(STEPS)
        and not direction(clause.figures[number - 1])
        for number, figure in enumerate(clause.figures)
        if number
    )


def could_be_a_price(figure: Numeral) -> bool:
    """A number with no unit is a price only between words that go with prices."""
    if figure.unit is not Unit.BARE:
        return figure.unit is Unit.MONEY
    if re.match(r"[a-z]", figure.after) and not _FOLLOWS_PRICE.match(figure.after):
        return False
    last = figure.before.replace("make that", "make it").rpartition(" ")[2]
    if _NAMES_A_NUMBER.search(figure.before):
        return False
    return not last[-1:].isalpha() or bool(_LEADS_TO_PRICE.fullmatch(last))


def _stance(figure: Numeral, clause: str) -> Attitude:
    before = re.sub(r"^(?:but|so|however|though|and)\b ?| off your hands", "", figure.before)
    if WHY.search(clause[:200]):
        return Attitude.MENTIONED
    if not (NEGATION.search(before) or _REFUSED_BEFORE.search(before)):
        before = _TURN.sub("", before, count=1)
    is_limit = _NOT_A_REFUSAL.search(before)
    if not is_limit and (NEGATION.search(before) or _REFUSED_BEFORE.search(before)):
        return Attitude.REFUSED
    if _REFUSED_AFTER.match(figure.after):
        return Attitude.REFUSED
    if direction(figure) and _COMPARES.search(before):
        return Attitude.MENTIONED
    if _MENTIONED_BEFORE.search(before) or _MENTIONED_AFTER.match(figure.after):
        return Attitude.MENTIONED
    is_supposed = _SUPPOSED.search(before) or (
        before == "at" and _THEN_SUPPOSED.match(figure.after)
    )
    if _CONSEQUENCE.match(figure.after) or (is_supposed and figure.unit is not Unit.PERCENT):
        return Attitude.WEIGHED
    stands_alone = len(f"{before} {figure.after}".split()) <= 1 or (
        not before and _QUALIFIES.match(figure.after)
    )
    if is_limit or stands_alone or _PROPOSING.search(before) or _PROPOSING.search(figure.after):
        return Attitude.PROPOSED
    return Attitude.UNSURE
