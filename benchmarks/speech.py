"""The coded reader's and the sanitizer's rates on real haggling, from CraigslistBargain.

Parts. A dialogue is `untouched` if the first byte of its id's SHA-256, modulo 6, is 0 or 2: 206
dialogues, with 1,495 messages. Write rules and tests only from the `development` part, whose rates
therefore overstate. Of the untouched messages, 209 were among 311 of which some were in view when
the reader's marks of a condition were first narrowed.

Labels. Both files beside this one are model-labelled, and no person has checked them. The
untouched part was labelled before the reader or the sanitizer was run on it. It agrees with 66 of
67 rows of the corpus's model-labelled.jsonl, and with 205 of 209 of its final-price.jsonl.

  price            proposes or holds to a figure, with or without a condition
  accept           says yes to the other side's price, or confirms a deal just struck
  conditional      says yes with a new condition, and names no price
  refuse, leave    turns a price down with no new one; ends the talk
  none, ambiguous  makes no move; makes one with no single meaning

`mine` and `theirs` are the prices that stood before the message. The flag q marks a question. On
untouched messages with no digit, w marks a number in words, and l talk of the writer's means.

Counting. The reader is told what `higgle read-offer --quantity 1 --currency USD` would tell it.
A target applies to the first set printed, and to the share itself, not to its Wilson interval.

  Prices right, 85%: the labelled figure with no question, or a yes or a hold at that price
  Acceptances right, 80%: a yes, or an offer of the price accepted, with no question
  Read as acceptances, 0: a yes read in a counter-offer or a question, or one that lost its
    condition
  Wrong figures, under 1 in 1,000: read with no question, at a price that was not labelled
  Passed, 85%: messages with no digit, as drafts beside an offer for a one-line order
"""

import argparse
import csv
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from higgle.cli.read_offer import context_from
from higgle.research.statistics.intervals import Estimate, wilson
from negotiation.reading.coded import read
from negotiation.reading.reading import Intent, Reading
from negotiation.text.facts import public_facts
from negotiation.text.sanitizer import objection
from protocol.rulebook import Move, Side
from protocol.terms import Line, Opening, Party, Terms

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "craigslist"
LABELS = {
    "untouched": Path(__file__).with_name("craigslist_labels.tsv"),
    "development": Path(__file__).with_name("craigslist_development_labels.tsv"),
}
DIALOGUES, DRAWN, FINAL = "dialogues.jsonl", "model-labelled.jsonl", "final-price.jsonl"
CORPUS = f"""\
Give the folder that holds the development split of CraigslistBargain (He, Chen, Balakrishnan and
Liang, 2018), in which crowd workers haggle over real listings. It is not part of this repository.
Each file has one JSON object to a line:
  {DIALOGUES}: id, list_price, and turns as [side, text], where side is buyer or seller
  {DRAWN} and {FINAL}: id as dialogue.turn, side, list, mine, theirs,
    text, and label, which is a price or an intent"""

FALSE_YES = "counter-offers and questions read as acceptances"
TARGETS = {
    "prices right": ("at least 85%", lambda share: share >= 0.85),
    "acceptances right": ("at least 80%", lambda share: share >= 0.8),
    FALSE_YES: ("0", lambda share: share == 0),
    "wrong figures": ("under 1 in 1,000", lambda share: share < 0.001),
    "passed, of those with no digit": ("at least 85%", lambda share: share >= 0.85),
    "passed, of those with no figure in words either": ("at least 85%", lambda s: s >= 0.85),
}


class Message(Struct, frozen=True, kw_only=True):
    """One message and its label. `mine` and `theirs` are the prices that stood before it."""

    id: str
    text: str
    side: str
    listed: float
    label: str
    price: float | None = None
    mine: float | None = None
    theirs: float | None = None
    asks: bool = False
    is_conditional: bool = False
    spells_a_figure: bool = False
    talks_of_limit: bool = False


class Rate(Struct, frozen=True):
    count: int
    n: int
    share: Estimate
    target: str | None = None
    met: bool | None = None


def part_of(message_id: str) -> str:
    dialogue = message_id.partition(".")[0]
    return "untouched" if sha256(dialogue.encode()).digest()[0] % 6 in (0, 2) else "development"


def _rows(path: Path, part: str) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [row for row in rows if part_of(row["id"]) == part]


def unlabelled(folder: Path, part: str) -> list[Message]:
    """Every message of the part's dialogues."""
    return [
        Message(id=f"{row['id']}.{turn}", text=text, side=side, listed=row["list_price"], label="")
        for row in _rows(folder / DIALOGUES, part)
        for turn, (side, text) in enumerate(row["turns"])
    ]


def ready_labelled(path: Path, part: str) -> list[Message]:
    """The messages of one of the corpus's two labelled files."""
    return [
        Message(
            **{name: row[name] for name in ("id", "text", "side", "mine", "theirs")},
            listed=row["list"],
            label=row["label"] if isinstance(row["label"], str) else "price",
            price=None if isinstance(row["label"], str) else row["label"],
            asks="?" in row["text"],
            is_conditional=row["label"] == "conditional",
        )
        for row in _rows(path, part)
    ]


def labelled(messages: list[Message], part: str) -> Iterator[Message]:
    """The part's messages, with this repository's labels."""
    by_id = {message.id: message for message in messages}
    for row in csv.DictReader(LABELS[part].read_text("utf-8").splitlines()[1:], delimiter="\t"):
        if row["id"] not in by_id:
            raise ValueError(f"{DIALOGUES} lacks {row['id']}, a message of the {part} part")
        prices = {name: float(row[name]) for name in ("price", "mine", "theirs") if row[name]}
        # A plain yes that names their price is labelled `accept`, so this one has a condition.
        names_theirs = row["label"] == "price" and row["price"] == row["theirs"]
        yield replace(
            by_id[row["id"]],
            **prices,
            label=row["label"],
            asks="q" in row["flags"],
            is_conditional=row["label"] == "conditional" or names_theirs,
            spells_a_figure="w" in row["flags"],
            talks_of_limit="l" in row["flags"],
        )


def reading_of(message: Message) -> Reading:
    """What `higgle read-offer --quantity 1 --currency USD` reads, given the standing prices."""
    prices = {"mine": message.mine, "theirs": message.theirs, "list": message.listed}
    typed = {name: f"{price:.2f}" if price else None for name, price in prices.items()}
    side = "buyer" if message.side == "buyer" else "supplier"
    return read(message.text, context_from(side, "1", "USD", typed, []))


def judge(message: Message, reading: Reading) -> dict[str, bool]:
    """The measures that count this message, and whether each holds of its reading."""
    intent = None if reading.question else reading.intent
    minor = None if reading.question else reading.unit_price_minor
    figure = None if minor is None else minor / 100
    is_a_yes = message.label in ("accept", "conditional")
    meant = message.price or (message.theirs if is_a_yes else None)
    is_wrong = figure is not None and figure != meant
    accepts = intent is Intent.ACCEPT
    agrees = is_a_yes or (meant is not None and meant == message.theirs)
    found = {}
    if message.label == "price":
        implied = (accepts and agrees) or (intent is Intent.HOLD and meant == message.mine)
        right, wrong = figure == meant or implied, is_wrong or (accepts and not agrees)
        found["prices right"] = right
        found["prices right as a yes or a hold, with no figure"] = right and figure is None
        found["prices asked"] = intent is None
        found["prices missed"] = not (right or wrong or intent is None)
        found["prices wrong"] = wrong
    if message.label == "accept":
        found["acceptances right"] = not is_wrong and (accepts or figure is not None)
    if message.label == "refuse":
        found["refusals right"] = intent is Intent.HOLD
    if message.is_conditional:
        found[FALSE_YES] = accepts and not (reading.outside or reading.remarks)
    elif not agrees and (message.label == "price" or message.asks):
        found[FALSE_YES] = accepts
    elif not agrees:
        found["other messages read as acceptances"] = accepts
    found["wrong figures"] = is_wrong
    return found


def objection_to(message: Message) -> str | None:
    """The sanitizer's, were this the draft beside an offer in an ordinary one-line order."""
    listed, offered, theirs = (Terms((Line("denim jacket", 500, p),)) for p in (9800, 9400, 8700))
    side = Side.SUPPLIER
    if message.side == "buyer":
        side, offered, theirs = Side.BUYER, theirs, offered
    buyer, supplier = Party("Northwind", "did:key:buyer"), Party("Indigo Mills", "did:key:supplier")
    opening = Opening("session", 0, buyer, supplier, "payee", "USD", 8, listed)
    return objection(message.text, public_facts(opening, side, Move.COUNTER, offered, (), [theirs]))


def judge_filter(message: Message, is_stopped: bool) -> dict[str, bool]:
    """The same as `judge`, for the sanitizer and a message with no digit."""
    found = {"passed, of those with no digit": not is_stopped}
    if message.spells_a_figure:
        found["stopped, of those with a figure in words"] = is_stopped
    elif message.label:
        found["passed, of those with no figure in words either"] = not is_stopped
    if message.talks_of_limit:
        found["stopped, of those that talk of limits"] = is_stopped
    return found


def rates(verdicts: Iterable[dict[str, bool]], has_targets: bool) -> dict[str, Rate]:
    counts, sizes = Counter[str](), Counter[str]()
    for verdict in verdicts:
        sizes.update(verdict.keys())
        counts.update(name for name, holds in verdict.items() if holds)
    found = {}
    for name in sorted(sizes, key=lambda one: ("prices" not in one, "right" not in one, one)):
        count, n = counts[name], sizes[name]
        found[name] = Rate(count, n, wilson(count, n))
        if has_targets and name in TARGETS:
            target, is_met = TARGETS[name]
            found[name] = replace(found[name], target=target, met=is_met(count / n))
    return found


def load(folder: Path, part: str) -> tuple[dict[str, list[Message]], list[Message]]:
    """The reader's sets, of which the first has the targets, and the sanitizer's messages."""
    sets, messages = {}, unlabelled(folder, part)
    if not messages:
        raise ValueError(f"{DIALOGUES} has no dialogue of the {part} part. Try the other --part")
    every = sets["every message (model-labelled)"] = list(labelled(messages, part))
    # Only the untouched part has the flags by which the sanitizer is scored.
    messages = every if part == "untouched" else messages
    sets[f"{DRAWN} (model-labelled)"] = ready_labelled(folder / DRAWN, part)
    sets[f"{FINAL} (labelled by the deal's price)"] = ready_labelled(folder / FINAL, part)
    return sets, [one for one in messages if not any(map(str.isdigit, one.text))]


def measure(sets: dict[str, list[Message]], drafts: list[Message]) -> dict[str, Any]:
    tables = {
        f"Reader, {title}": rates((judge(one, reading_of(one)) for one in messages), index == 0)
        for index, (title, messages) in enumerate(sets.items())
    }
    objections = [objection_to(one) for one in drafts]
    title = "Sanitizer (model-labelled)" if any(one.label for one in drafts) else "Sanitizer"
    tables[title] = rates(map(judge_filter, drafts, map(bool, objections)), True)
    return {
        "met": all(rate.met is not False for table in tables.values() for rate in table.values()),
        "rates": tables,
        "objections": dict(Counter(filter(None, objections)).most_common()),
    }


def show(part: str, results: dict[str, Any]) -> None:
    print(f"CraigslistBargain, the {part} part, with 95% Wilson intervals.")
    for title, table in results["rates"].items():
        print(f"\n{title}")
        for name, rate in table.items():
            scale, unit = (1000, " in 1,000") if name == "wrong figures" else (100, "%")
            share = rate.share.map(lambda end, by=scale: end * by)
            line = f"  {name:<49}{rate.count:>4} of {rate.n:<5,} {share.value:5.1f}{unit}"
            target = f"  target {rate.target}: {'met' if rate.met else 'MISSED'}"
            print(f"{line} ({share.low:.1f} to {share.high:.1f}){target if rate.target else ''}")
    kinds = ", ".join(f"{kind} {count}" for kind, count in results["objections"].items())
    print(f"  objections: {kinds or 'none'}\n")
    print("A figure read in a message labelled ambiguous counts as wrong.")
    print("Every target is met." if results["met"] else "A target is missed.")


def show_misses(sets: dict[str, list[Message]], drafts: list[Message]) -> None:
    for message in (one for messages in sets.values() for one in messages):
        found = judge(message, reading_of(message))
        # Of the measures that end in "right" a miss is a no, and of the others a yes.
        missed = [name for name, holds in found.items() if holds != name.endswith("right")]
        if missed := [name for name in missed if not name.startswith("prices right")]:
            names = "; ".join(missed).replace("right", "missed")
            prices = f"mine {message.mine}, theirs {message.theirs}"
            print(f"{names}: {message.id} [{message.price or message.label}; {prices}]", end=" ")
            print(repr(message.text))
    for message in drafts:
        if kind := objection_to(message):
            print(f"stopped as {kind}: {message.id} {message.text!r}")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER)
    parser.add_argument("--part", choices=("untouched", "development"), default="untouched")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the rates as JSON")
    output.add_argument("--misses", action="store_true", help="list the messages that went wrong")
    options = parser.parse_args(arguments)
    if options.misses and options.part == "untouched":
        parser.error("--misses would spoil the untouched part. Add --part development.")
    try:
        sets, drafts = load(options.folder, options.part)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"a row has no {error}" if isinstance(error, KeyError) else error
        parser.exit(2, f"Cannot read the corpus in {options.folder}: {cause}.\n{CORPUS}\n")
    if options.misses:
        show_misses(sets, drafts)
        return 0
    results = measure(sets, drafts)
    if options.json:
        print(json.dumps(to_builtins({"part": options.part, **results}), indent=2))
    else:
        show(options.part, results)
    return 0 if results["met"] else 1


if __name__ == "__main__":
    sys.exit(main())
