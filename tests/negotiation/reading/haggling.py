"""Where the coded reader sends real people's offers, from the CraigslistBargain corpus.

`python -m tests.negotiation.reading.haggling FOLDER held-out` lists each message by its route.
"""

import json
import sys
from collections import Counter
from hashlib import sha256
from pathlib import Path

from negotiation.reading.coded import read
from negotiation.reading.reading import MOVES, Context
from protocol.rulebook import Side
from tests.world import priced


def offers(folder, part):
    """The messages that name their dialogue's final price. Dialogues are split by a hash."""
    for line in (folder / "final-price.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        is_odd = sha256(row["id"].partition(".")[0].encode()).digest()[0] % 2
        if part == ("development" if is_odd else "held-out"):
            yield row


def reading_of(row):
    mine, theirs, listed = (
        priced(round(row[name] * 100), 1) if row[name] else None
        for name in ("mine", "theirs", "list")
    )
    side = Side.BUYER if row["side"] == "buyer" else Side.SUPPLIER
    context = Context(
        side=side, currency="USD", quantity=1, mine=mine, theirs=theirs, list_terms=listed
    )
    return read(row["text"], context)


def route(reading):
    if reading.outside:
        return "operator"
    if reading.question or reading.intent not in MOVES:
        return "unread"
    return "asked" if reading.remarks else "shown"


if __name__ == "__main__":
    rows = offers(Path(sys.argv[1]), sys.argv[2])
    routed = sorted((route(reading_of(row)), row["text"]) for row in rows)
    for name, text in routed:
        print(f"{name}: {text}")
    print(len(routed), dict(Counter(name for name, _ in routed)))
