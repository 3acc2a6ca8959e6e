"""The figures of a message, each with its unit and the words on either side."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto

from msgspec import Struct
from price_parser.parser import parse_number

from negotiation.reading.patterns import either
from protocol.currencies import COMMON, WORDLIKE, all_currencies, codes_by_mark, with_plurals
from protocol.money import minor_per_unit

# Cues lie close to their figure. Looking no further keeps time linear in the message.
REACH = 100
_MAX_DIGITS = 18


class Unit(Enum):
    BARE = auto()
    MONEY = auto()
    PERCENT = auto()
    DAYS = auto()
    COUNT = auto()
    PAYMENT = auto()


# The units in which a price may be written, and those in which a change to one may be.
PRICES = (Unit.BARE, Unit.MONEY)
STEPS = (*PRICES, Unit.PERCENT)

_CURRENCIES = codes_by_mark(
    all_currencies(),
    lambda one: (*one.typed_signs, *with_plurals(*one.names, *one.slang, *one.hundredths)),
)
_HUNDREDTHS = {word for one in COMMON.values() for word in with_plurals(*one.hundredths)}
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES.keys() - WORDLIKE, key=len, reverse=True)))
_DAYS = {"day": 1, "week": 7, "month": 30}
_SCALES = {"k": 1000, "grand": 1000, "thousand": 1000, "m": 10**6, "million": 10**6, "lakh": 10**5}
_COUNTED = either("units?; pieces?; pcs; pairs?; items?; sets?; cases?; box(?:es)?; packs?; x")
_PREPAID = either(r"""
    pre-?pa(?:y|id|yment|ying); (?<!be )(?<!month )(?<!months )(?<!rent )(?:up.?front|in advance)
    advance payment; cash with order
""")
_FIGURE = re.compile(
    rf"(?<![a-z])(?P<prepaid>{_PREPAID})(?![a-z])"
    rf"|(?:(?<![a-z])(?P<net>net )|(?<![a-z])(?P<sign>{_CURRENCY}) ?|(?<![\w.,#]))"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3}(?!\d))++(?:[.,]\d+)?|\d++(?:[.,]\d++)*+|\.\d++)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
    rf"(?:[ -]?(?:(?P<percent>%|bps|basis points?)|(?P<currency>{_CURRENCY})(?! ?\d)"
    rf"|(?P<working>business |working )?(?P<period>day|week|month)s?|(?P<count>{_COUNTED}))"
    r"(?![a-z]))?",
    re.ASCII,
)
_WELL_FORMED = re.compile(
    r"\d*(?:[.,]\d{1,2})?|0?\.\d+|0,\d+|\d+\.\d{4,}"
    r"|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?"
    r"|(?:\.\d{3})+(?:,\d+)?|(?:[ ']\d{3})+(?:[.,]\d+)?)"
)
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Dates, times and telephone numbers.
_NOT_FIGURES = re.compile(
    r"(?<![\d.,])(?:\d{1,4}([/.-])\d{1,2}\1\d{2,4}|\d\d?:\d\d|\d\d?/\d\d?|(?:\d{3}[ -])?\d{3}-\d{4}"
    r"|\+\d[\d -]{6,16}\d)(?!\d)"
)
# "85? No." refuses the figure that it echoes.
_BRUSH_OFF = re.compile(
    r"(?<=\d),? but (?:no|(?:i|we) (?:just )?can not)(?=[.!]|$)|"
    r"(?:\?|, but) (?:no(?:pe| way| chance| thanks)?|never|not a chance|not possible)(?=[.,!]|$)"
    r"|\?+(?= (?:that|it) (?:does not|will not|(?:is|seems|sounds)(?: \w+){0,3} "
    r"(?:too|not|lot|high|low|steep|much|crazy)\b))"
)
# "At $12, I would go broke" is one thought.
_FRONTED = re.compile(r"((?:^|[.!?] )at \S{1,20}(?: each)?),(?= (?:i|we) would)")
_CLAUSE_END = re.compile(
    r"(?:[!?;\n\u2014]|\.(?!\d)|,(?!\d)|(?<!\d),| - )+"
    r"| (?=(?:but|so|however|though|although|whereas|which|because|since|if|provided|unless)\b)"
    r"| and (?=(?:i|we|you|that|it|for|on|can|could|will|would)\b|\W?\d)"
    r"| and (?=the (?!(?:\w+ ){1,3}for \W?\d))"
    r"| or (?=(?:i|we)\b)"
)


class Numeral(Struct, frozen=True):
    """`value` is None when the digits are no number, and `other` is a second way to read them."""

    value: Decimal | None
    other: Decimal | None
    unit: Unit
    currencies: tuple[str, ...]
    before: str
    after: str
    working_days: bool = False
    follows_a_figure: bool = False

    def minor(self, currency: str) -> Decimal:
        """Its value if it is money, or 0 if it has none."""
        return next(iter(self.amounts_minor(currency)), Decimal(0))

    def amounts_minor(self, currency: str) -> list[Decimal]:
        """Each way to read it as money. In dinars, 1.250 has just its usual three decimals."""
        per = minor_per_unit(currency)
        values = (self.other,) if self.other and per == 1000 else (self.value, self.other)
        return [value * per for value in values if value is not None]


class Clause(Struct, frozen=True):
    text: str
    figures: tuple[Numeral, ...]


def clauses_of(text: str) -> Iterator[Clause]:
    text = re.sub(r"\bbetween (\S{1,20}) and ", r"\1 or ", _NOT_FIGURES.sub("date", text))
    text = _FRONTED.sub(r"\1", text)
    for piece in _CLAUSE_END.split(_BRUSH_OFF.sub(" is not ok", text)):
        if clause := piece.strip():
            yield Clause(clause, tuple(_figures(clause)))


def masked(clause: Clause) -> str:
    """The clause with `#` for each figure and its unit."""
    return _FIGURE.sub(" # ", clause.text.replace("#", " hash "))


def _figures(clause: str) -> Iterator[Numeral]:
    found = list(_FIGURE.finditer(clause))
    starts = [match.start() for match in found[1:]] + [len(clause)]
    ends = [0] + [match.end() for match in found]
    for match, start, end in zip(found, ends, starts, strict=False):
        before = clause[start : match.start()][-REACH:].strip()
        after = clause[match.end() : end][:REACH].strip()
        marks = filter(None, match.group("sign", "currency"))
        currencies = next((_CURRENCIES[mark] for mark in marks), ())
        unit = _unit(match)
        values = [None, None] if match["prepaid"] else _values(match, unit)
        is_working = bool(match["working"])
        yield Numeral(values[0], values[1], unit, currencies, before, after, is_working, start > 0)


def _unit(match: re.Match[str]) -> Unit:
    groups = {
        Unit.PAYMENT: ("prepaid", "net"),
        Unit.PERCENT: ("percent",),
        Unit.MONEY: ("sign", "currency", "scale"),
        Unit.DAYS: ("period",),
        Unit.COUNT: ("count",),
    }
    return next((unit for unit, names in groups.items() if any(match[n] for n in names)), Unit.BARE)


def _values(match: re.Match[str], unit: Unit) -> list[Decimal | None]:
    digits = match["digits"]
    if len(digits) > _MAX_DIGITS or not _WELL_FORMED.fullmatch(digits):
        return [None, None]
    marks: list[str | None] = [None]
    if _TWO_READINGS.fullmatch(digits):
        # In English a comma groups thousands. A point before three digits may do either.
        decimal, grouping = ("," if "," in digits else "."), ("." if "," in digits else ",")
        if unit is Unit.PERCENT:
            marks = [decimal]
        else:
            marks = [grouping] if "," in digits else [grouping, decimal]
    elif re.fullmatch(r"0?[.,]\d+|\d{4,}\.\d+", digits):
        marks = ["," if "," in digits else "."]
    factor = Decimal(_SCALES.get(match["scale"], 1) * _DAYS.get(match["period"], 1))
    if match["percent"] not in (None, "%") or match["currency"] in _HUNDREDTHS:
        factor /= 100
    numbers = [parse_number(digits.replace("'", ""), mark) for mark in marks]
    return [None if number is None else number * factor for number in [*numbers, None]]
