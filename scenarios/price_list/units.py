"""Units of sale as people write them, and how many of one are in another."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from protocol.names import name_key
from scenarios.amounts import DecimalMark, parse_number

_OUNCE, _FOOT = Fraction("28.349523125"), Fraction("0.3048")
# Each with its size in a base unit. A ton and a gallon differ by country, so each is its own base.
_MEASURES: dict[str, tuple[int | Fraction, str]] = {
    "each ea piece pc pce unit item no nr nos count ct st stk": (1, "each"),
    "dozen doz dz": (12, "each"),
    "hundred": (100, "each"),
    "gross": (144, "each"),
    "thousand": (1000, "each"),
    "pair pr": (1, "pair"),
    "mg milligram": (Fraction(1, 1000), "g"),
    "g gr gm gram": (1, "g"),
    "kg kilo kilogram": (1000, "g"),
    "tonne": (10**6, "g"),
    "oz ounce": (_OUNCE, "g"),
    "lb pound": (16 * _OUNCE, "g"),
    "ton tn": (1, "ton"),
    "ml millilitre milliliter": (1, "ml"),
    "cl": (10, "ml"),
    "l lt ltr litre liter": (1000, "ml"),
    "gal gallon": (1, "gal"),
    "mm": (Fraction(1, 1000), "m"),
    "cm": (Fraction(1, 100), "m"),
    "m mtr metre meter": (1, "m"),
    "ft foot feet lf": (_FOOT, "m"),
    "yd yard": (3 * _FOOT, "m"),
    "sqm": (1, "sqm"),
    "sf sqft": (_FOOT**2, "sqm"),
    "sy sqyd": (9 * _FOOT**2, "sqm"),
    "cbm": (1, "cbm"),
    "cy cuyd": (27 * _FOOT**3, "cbm"),
    "hour hr": (1, "hour"),
}
_CONTAINERS = (
    "box bx, case cs, pack pk pkg pkt packet package, carton ctn, bag bg, roll rl, reel, sack, "
    "bottle btl bt, pallet plt, drum, tray, tub, tube, can, jar, ream rm, set, kit, bundle bdl, "
    "crate, sleeve, pail, sheet, lot, ls lumpsum"
)
_MEASURE = {word: size for words, size in _MEASURES.items() for word in words.split()}
_CONTAINER = {word: one.split()[0] for one in _CONTAINERS.split(", ") for word in one.split()}
_PHRASES = {
    r"(?<=[a-z])\.|\b(of|per|x)\b|(?<![a-z])x(?=\d)|'s\b": "",
    r"(sq|square) ?(m|metres?|meters?)\b|\bm2": "sqm",
    r"(sq|square) ?(ft|foot|feet)\b": "sqft",
    r"(sq|square) ?(yd|yards?)\b": "sqyd",
    r"(cu|cubic) ?(yd|yards?)\b": "cuyd",
    r"\bm3": "cbm",
    r"lin(ear|eal)? ?(ft|foot|feet)\b": "ft",
    r"lump sum": "ls",
}
_A_PACK = "|".join(_CONTAINER)
_DESCRIBED_COUNT = re.compile(
    rf"\b(?:{_A_PACK})(?: of |/)\d[\d,]*\b|"
    rf"\b\d[\d,]*(?:(?: ?/ ?| per )(?:{_A_PACK})|[ -]?(?:pack|pk|count|ct|pcs))\b"
)
_PER = re.compile(r"(.*\d.*?) ?(?:/|\bper\b| (?=ea\b|each\b)) ?(.+)", re.I)
_TOKEN = re.compile(r"\d[\d.,]*\d|\d|[^\W\d]+")


class Unit(NamedTuple):
    """What a price or a quantity counts. A list that does not say has `Unit()`."""

    container: str = ""
    """Such as box. A pack known only by its size, and a measure such as kg, have none."""
    size: Fraction | None = None
    """How much of the `base` it holds, if that is known."""
    base: str = ""
    is_loose: bool = False
    """Whether it is a measure, of which any amount is sold."""

    def holds(self, other: "Unit") -> Fraction | None:
        """How many of the other make one of these, if sizes tell."""
        if self.size and other.size and self.base == other.base:
            return self.size / other.size
        return self.size if self.base and self.base == other.container else None

    def could_be_a(self, container: str) -> bool:
        """A pack known only by its size could be a box, a case or any other."""
        return bool(container) and not self.is_loose and self.container in ("", container)

    def __str__(self) -> str:
        if self.is_loose or (self.size == 1 and not self.container):
            return next(k for k, size in _MEASURE.items() if size == (self.size, self.base))
        if not self.size:
            return self.container or "unit"
        amount = f"{float(self.size):.10g} {self.base}".removesuffix(" each")
        return f"{self.container or 'pack'} of {amount}"


EACH = Unit("", Fraction(1), "each", True)


@lru_cache(maxsize=4096)
def parse_unit(text: str, mark: DecimalMark | None = None) -> Unit:
    """Such as `BX`, `box of 100`, `100/box`, `4x250ml`, `25 kg sack` or `case of 10 boxes`."""
    plain = re.sub(r"(?<=\d)x", " ", name_key(text[:100]))
    for pattern, word in _PHRASES.items():
        plain = re.sub(pattern, word, plain)
    tokens = _TOKEN.findall(plain)
    numbers = [Fraction(parse_number(t, "a size", mark)) for t in tokens if t[0].isdigit()]
    words = [_singular(token) for token in tokens if not token[0].isdigit()]
    containers = [_CONTAINER[word] for word in words if word in _CONTAINER]
    measures = [_MEASURE[word] for word in words if word in _MEASURE]
    if not (numbers or measures):
        return Unit(containers[0] if len(words) == len(containers) == 1 else " ".join(words))
    if not numbers and len(words) > len(measures):
        return Unit(containers[0] if containers else " ".join(words))
    size, base = next((one for one in measures if one[1] != "each"), None) or next(
        iter(measures), (1, "each")
    )
    total = Fraction(size)
    for number in numbers:
        total *= number
    if not total:
        return Unit()
    if len(containers) > 1 and len(numbers) == 1 and not measures:
        # In "10 boxes/case" the number comes first, and in "case of 10 boxes" it does not.
        outer, base = containers[1::-1] if tokens[0][0].isdigit() else containers[:2]
        return Unit(outer, total, base)
    if containers and len(tokens) == 2 and re.fullmatch(r"[\d.,]+ ?[a-z]+s", text.strip().lower()):
        return Unit("", total, containers[0])
    if containers and total == 1 and not measures:
        return Unit(containers[0])
    is_loose = not containers and total == size and (size == 1 or base != "each")
    return Unit(containers[0] if containers else "", total, base, is_loose)


def is_unit(text: str) -> bool:
    """Whether the text is a number, a known unit or both, and nothing else."""
    tokens = _TOKEN.findall(text.casefold())
    known = (t[0].isdigit() or _singular(t) in _MEASURE.keys() | _CONTAINER for t in tokens)
    return bool(tokens) and all(known)


@lru_cache(maxsize=4096)
def split_per(cell: str) -> tuple[str, str]:
    """`8.40/box` is an amount, and what it is for."""
    found = (
        _PER.fullmatch(cell.strip()[:100])
        if not cell[-1:].isdigit() or "/" in cell or "per" in cell
        else None
    )
    return (found[1], found[2]) if found and is_unit(found[2]) else (cell, "")


def unit_in(item: str) -> Unit | None:
    """The unit that an item's own name gives, as `Gloves, box of 100` does."""
    found = re.search(r"\b([a-z]+) of \d[\d,]*\b", item.casefold())
    return parse_unit(found[0], ".") if found and found[1] in _CONTAINER else None


@lru_cache(maxsize=4096)
def count_in(description: str) -> int | None:
    """How many a pack holds, by words such as `box of 100`, `100/BX` or `100-count`."""
    found = _DESCRIBED_COUNT.search(description[:500].casefold())
    return int(re.sub(r"\D", "", found[0])) if found else None


def _singular(word: str) -> str:
    for stem in (word, word.removesuffix("s"), word.removesuffix("es")):
        if stem in _MEASURE or stem in _CONTAINER:
            return stem
    return word.removesuffix("s") or word
