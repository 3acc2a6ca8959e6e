"""What there is to remark on in a negotiation. Each cue names a group of lines in voices.toml.

Cues come from the acts, which both sides have, so a remark is true and tells nothing.
"""

import re
from collections.abc import Iterator, Sequence

from protocol.acts import Act
from protocol.rulebook import BUYER, HOLD, SUPPLIER, Side
from protocol.terms import PREPAID, Opening, Terms

# Of the gap that there was before it: a step that is small, and one that is not.
_SMALL_STEP, _LARGE_STEP = 0.03, 0.08
# Of the ask: a gap that is narrow, and one that is wide.
_NARROW_GAP, _WIDE_GAP = 0.05, 0.2

_TOPICS = {
    SUPPLIER: {
        "rival": r"(?:better|cheaper|lower|other) (?:offer|quote|price|bid)s? (?!from you)"
        r"|better offer|competitor|(?:another|other) (?:supplier|vendor)",
        "repeat_orders": r"re-?order|repeat (?:order|business)|order (?:\w+ )?every",
    },
    BUYER: {
        "surplus": r"surplus|overstock|cancell?ed order|clear (?:\w+ ){0,2}(?:stock|warehouse)",
        "busy": r"order book is full|fully booked|we are (?:very )?busy",
        "new_customer": r"first order|new customer|win your (?:business|custom)",
    },
}
_HEARD = {
    side: {cue: re.compile(rf"\b(?:{words})", re.I) for cue, words in topics.items()}
    for side, topics in _TOPICS.items()
}


def given_minor(side: Side, before: Terms, after: Terms) -> int:
    """How far that side moved towards the other. It is 0 where the options changed too."""
    if before.options != after.options:
        return 0
    rise = after.total_minor - before.total_minor
    return rise if side is BUYER else -rise


def reactions(opening: Opening, side: Side, acts: Sequence[Act], offered: Terms) -> Iterator[str]:
    """To the other side's last act: first to its words, and then to its move."""
    if not acts or (theirs := acts[-1].terms) is None:
        return
    yield from (cue for cue, words in _HEARD[side].items() if words.search(acts[-1].text))
    if len(acts) // 2 + 1 == opening.rounds > 1:
        yield "last_round"
    if offered.options != theirs.options:
        return
    gap, ask = abs(offered.total_minor - theirs.total_minor), (offered, theirs)[side is BUYER]
    if gap < _NARROW_GAP * ask.total_minor:
        yield "near"
    yield from _step(acts)
    if gap > _WIDE_GAP * ask.total_minor:
        yield "far"


def merits(opening: Opening, side: Side, offered: Terms) -> Iterator[str]:
    """What can be said for an offer from its own terms."""
    if side is BUYER:
        yield from ["prepaid"] * (offered.payment_terms == PREPAID and not opening.negotiable)
        return
    if given_minor(side, opening.list_terms, offered) > 0:
        yield "under_list"
    if not (offered.shipping_minor or offered.shipping_option):
        yield "shipping_included"
    if offered.delivery_days > 1 and not opening.negotiable:
        yield "delivery"


def _step(acts: Sequence[Act]) -> Iterator[str]:
    if len(acts) < 3:
        return
    before, mine, now = (act.terms for act in acts[-3:])
    if acts[-1].move is HOLD:
        yield "held"
    elif before and mine and now and (step := given_minor(acts[-1].sender, before, now)):
        gap = abs(before.total_minor - mine.total_minor)
        if step < 0:
            yield "retreated"
            return
        if step < _SMALL_STEP * gap:
            yield "crept"
        elif step > _LARGE_STEP * gap:
            yield "moved"
        yield "edged"
