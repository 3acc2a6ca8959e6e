"""Whether the writer proposes a figure, refuses it or only mentions it."""

from collections.abc import Iterator
from enum import Enum, auto

from negotiation.reading import asides, frames
from negotiation.reading.intents import WHY
from negotiation.reading.measures import could_be_a_price
from negotiation.reading.numerals import PRICES, REACH, STEPS, Clause, Numeral, Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.price import direction
from protocol.rulebook import Side


class Attitude(Enum):
    PROPOSED = auto()
    # What the writer asks, has or hopes for. It stands unless they go on to propose another.
    WISHED = auto()
    # It is worded somewhat as an offer is, and is one if it lies between the two sides' prices.
    LIKELY = auto()
    UNSURE = auto()
    REFUSED = auto()
    MENTIONED = auto()
    # Something is said to follow from it, which may be good or bad.
    WEIGHED = auto()


# The surest first.
PUT_FORWARD = (Attitude.PROPOSED, Attitude.WISHED, Attitude.LIKELY, Attitude.UNSURE)

# A rate or a time has a unit to say what it is, so any of these in its clause will do.
_PROPOSING = phrases("""
    do; offer; offering; propose; suggest; accept; agree; take; pay; give; go; come; meet; say; make
    settle; manage; stretch; live with; consider; about; price; quote; counter; need; want; like
    best; lowest; highest; final; deal; works?; fine; ok; okay; doable; possible; acceptable; sound
    can; could; would; will; let; willing; prepared; happy; thinking; meant?; try; now; only; is$
    appropriate; fair; reasonable; most; looking; asking; then; hoping; dropping; lower; raise; move
""")


def stances(clause: Clause, side: Side | None = None) -> list[Attitude]:
    """One for each figure. Those joined by a bare "or" share a refusal."""
    found = [_stance(figure, lead, clause.text, side) for figure, lead in _leads(clause)]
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
        and found[number - 1] in PUT_FORWARD
        and {figure.unit, clause.figures[number - 1].unit} <= set(STEPS)
        and (figure.unit is Unit.PERCENT or could_be_a_price(figure))
        and not direction(clause.figures[number - 1])
        for number, figure in enumerate(clause.figures)
        if number
    )


def _leads(clause: Clause) -> Iterator[tuple[Numeral, str]]:
    """The words that govern each figure. A price's reach back over "2 chairs" and "from 95"."""
    passed = ""
    for figure in clause.figures:
        lead = f"{passed} {figure.before}".strip()[-REACH:]
        is_a_price = could_be_a_price(figure)
        yield figure, lead if is_a_price else figure.before
        is_a_term = is_a_price or figure.unit in (Unit.PERCENT, Unit.PAYMENT)
        passed = "" if is_a_term and not lead.endswith((" from", " by")) else f"{lead} n"


def _stance(figure: Numeral, lead: str, clause: str, side: Side | None) -> Attitude:
    before = asides.since_the_last_turn(lead)
    if WHY.search(clause[:200]):
        return Attitude.MENTIONED
    if asides.is_refused(before, figure):
        return Attitude.REFUSED
    if asides.is_mentioned(before, figure, side):
        return Attitude.MENTIONED
    if asides.is_weighed(before, figure):
        return Attitude.WEIGHED
    if asides.is_a_limit(before) or frames.stands_alone(figure):
        return Attitude.PROPOSED
    if direction(figure) or figure.unit not in PRICES:
        return Attitude.PROPOSED if _is_cued(before, figure) else Attitude.UNSURE
    if frames.wishes(lead, figure, side):
        return Attitude.WISHED
    if frames.proposes(lead, figure.after):
        return Attitude.PROPOSED
    return Attitude.LIKELY if frames.hints(before, figure) else Attitude.UNSURE


def _is_cued(before: str, figure: Numeral) -> bool:
    if direction(figure):
        return frames.proposes_a_step(before)
    around = f"{before} {figure.after}".split()
    return bool(len(around) <= 1 or _PROPOSING.search(before) or _PROPOSING.search(figure.after))
