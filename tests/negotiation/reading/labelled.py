"""The labelled messages, their split and their score.

`python -m tests.negotiation.reading.labelled development` lists that part's misses.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from negotiation.reading.coded import read
from negotiation.reading.reading import Context, Intent
from protocol.rulebook import Side
from protocol.terms import Negotiable
from tests.world import priced


def _rates(**positions):
    def terms(price, which):
        return priced(price, 100).with_options({n: pair[which] for n, pair in positions.items()})

    grid = tuple(f"{quarter / 4:g}%" for quarter in range(4, 25))
    return replace(
        SELLING,
        mine=terms(10000, 0),
        theirs=terms(9000, 1),
        negotiable=tuple(Negotiable(name, grid) for name in positions),
    )


SELLING = Context(
    side=Side.SUPPLIER,
    currency="USD",
    quantity=100,
    mine=priced(9500, 100),
    theirs=priced(8000, 100),
    list_terms=priced(10000, 100),
    negotiable=(
        Negotiable("payment_terms", ("prepaid", "net_30", "net_60")),
        Negotiable("delivery_days", ("7", "14", "21", "28")),
    ),
)
CONTEXTS = {
    "N": Context(),
    "S": SELLING,
    "B": replace(SELLING, side=Side.BUYER, mine=SELLING.theirs, theirs=SELLING.mine),
    "E": replace(SELLING, currency="EUR"),
    "O": _rates(accrual=("1%", "4%")),
    "R": _rates(digital_accrual=("1%", "4%"), markdown=("2%", "6%"), sales_accrual=("1%", "3%")),
}


@dataclass
class Message:
    kind: str
    context: str
    label: str
    text: str

    @property
    def part(self):
        if self.kind in ("idioms", "more idioms"):
            return self.kind
        return "held-out" if sha256(self.text.encode()).digest()[0] % 5 < 2 else "development"


def messages():
    kind = ""
    for line in Path(__file__).with_name("messages.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            context, label, text = line.split(" | ", 2)
            yield Message(kind, context, label, text.replace("\\n", "\n").replace("\\r", "\r"))


def as_label(reading):
    if reading.question or reading.outside:
        return "?" if reading.question else "outside"
    if reading.intent is not Intent.OFFER:
        return str(reading.intent)
    minor = reading.unit_price_minor
    price = [] if minor is None else [str(Decimal(minor).scaleb(-2)).removesuffix(".00")]
    return " ".join(price + [f"{name}={option}" for name, option in reading.terms.items()])


def verdict(message):
    """A figure is wrong when it is proposed, or accepted, and the label does not have it."""
    reading = read(message.text, CONTEXTS[message.context])
    got, wanted = set(as_label(reading).split()), set(message.label.split())
    if got == wanted:
        return "right"
    if reading.question:
        return "asked"
    binds = reading.intent in (Intent.OFFER, Intent.ACCEPT) and not reading.outside
    return "wrong figure" if binds and got - wanted else "missed"


if __name__ == "__main__":
    chosen = [(one, verdict(one)) for one in messages() if one.part == sys.argv[1]]
    for one, result in chosen:
        if result != "right":
            got = as_label(read(one.text, CONTEXTS[one.context]))
            print(f"{result}: {one.context} {one.text!r} is {one.label}, read as {got}")
    print(len(chosen), dict(Counter(result for _, result in chosen)))
