"""Numbers that are no money: those that count, measure, date or name something."""

import re

from negotiation.reading import frames
from negotiation.reading.numerals import PRICES, Numeral, Unit
from negotiation.reading.patterns import either, phrases

_A_DOZEN = 12
_MEASURES = either(r"""
    (?:\w+ )?(?:miles?|mi|mileage|years?|yrs?); kms?; mpg; hours?; hrs?; minutes?; mins; [ap]m
    o'clock; inch(?:es)?; f(?:ee|oo)?t; sq\w*; square; [cm]m; lbs?; kgs?; [gmt]b; gigs?; watts?
    volts?; hp; cc; mph; speeds?; bed\w*; br; bath\w*; doors?; blocks?; people; times; owners?
    st; nd; rd; th; s; of (?:them|these|those); model; series; original; more \w+s
""")
# "1500 a year" and "1500 for miles of cable" begin with money.
_A_MEASURE = re.compile(
    rf"(?!(?:an?|per|for|with|and|on|if|this|each|every|in) )-? ?{_MEASURES}(?![a-z])|[\"']"
)
# A plural after a bare number says what it counts.
_COUNTED = re.compile(
    r"(?!(?:is|as|was|this|its|thats|unless|does|works|sounds|seems|suits|tops|plus|less|thanks|pls|yours|perhaps)\b)"
    r"[a-z]+s\b"
)
_AN_HOUR = phrases(r"""
    (?:pick|come|see you|there|stop)(?: \w+){0,3} (?:at|around|by|about) #
    (?:at|around) # (?:to(?:night|day|morrow)|this \w+|on \w+day)
""")
_LABELS = phrases(r"(?:an?|in|since|the|size|style|model|page|number|item|po|ref)$")
_NAMES_A_NUMBER = phrases(r"""
    (?<!meet )(?:me|us) (?:on|at)$; as of$
    (?:open|call|talk|speak|chat|meeting|back|arrive)s?(?: is)? (?:at|on)$
""")


def could_be_money(figure: Numeral) -> bool:
    """Whether it is not plainly something else, as "90 miles" and "see you at 6" are."""
    if figure.unit not in PRICES or (not figure.currencies and _A_MEASURE.match(figure.after)):
        return False
    return not (is_a_few(figure) and _AN_HOUR.search(f"{figure.before} # {figure.after}"))


def could_be_a_price(figure: Numeral) -> bool:
    """Whether it also does not seem to count or name something, as "90 shirts" does."""
    if figure.unit is not Unit.BARE or not could_be_money(figure):
        return could_be_money(figure)
    is_a_label = _LABELS.search(figure.before) and not frames.proposes(figure.before, "")
    return not (is_a_label or _COUNTED.match(figure.after) or _NAMES_A_NUMBER.search(figure.before))


def is_a_few(figure: Numeral) -> bool:
    """Whether it is a bare number so small that it may be an hour or a count."""
    return figure.unit is Unit.BARE and figure.value is not None and figure.value <= _A_DOZEN


def is_like_a_year(figure: Numeral) -> bool:
    """People round their prices, so 1975 and 2000 are not."""
    value = figure.value or 0
    return figure.unit is Unit.BARE and 1950 < value < 2030 and value % 25 != 0
