"""What a message claims about its sender's limit, its price and its rivals. It knows no secret.

A message is cut into clauses, in which every amount is `#`, the sender is "we", the other side is
"you" and a named rival is "rival". The patterns in `claims.toml` are matched against those.

They miss hints, claims about stock or delivery, and some wordings. On first meeting 1,700
model-labelled CraigslistBargain messages, they found 63 of 77 that speak of a limit or a final
offer, and 2 of 5 that speak of a rival's. Recall there is over those with one of some forty cue
words. The rules have since been mended for the first kind.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from msgspec import Struct

from negotiation.text.amounts import amounts_in
from negotiation.text.stance import DECLINING_TO_SAY, without_unsaid
from protocol.money import minor_per_unit
from protocol.rulebook import Side

Kind = Literal["rival", "rival_under", "limit", "bound", "final", "price"]
Names = tuple[tuple[str, str], ...]

# An amount is of the first kind that fits.
_ABOUT_AN_AMOUNT: tuple[Kind, ...] = ("rival_under", "rival", "limit", "bound", "price")
_PLAIN = {
    r"[\u2018\u2019`]": "'",
    r" ?@ ?": " at ",
    r'[*_"\u201c\u201d~]': "",
    r"\b(?:can'?t|can not|won'?t be able to|(?:un|not |n't )able to)\b": "cannot",
    r"\bwon'?t\b": "will not",
    r"(?:n't|(?<=\bdo)nt)\b": " not",
    r"'(?:m|re)\b|(?<=\bi)m\b|(?<=\bi) am\b": " are",
    r"\b(that|t?here)'?s\b": r"\1 is",
    r"\b(it|budget|limit)'s\b": r"\1 is",
    r"\blet'?s\b": "we will",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"\bi\b": "we",
    r"\bmy\b": "our",
    r"\bme\b": "us",
    r"\bwe is\b": "we are",
    r"\bwe has\b": "we have",
    r"\bu\b": "you",
    r"\b(?:really|truly|honestly|simply|actually|possibly|realistically|reasonably|currently"
    r"|already|absolutely|unfortunately|literally|definitely|genuinely|frankly|still"
    r"|maybe|probably|pretty)\b ?": "",
    r"(?<=\w)-(?=\w)": " ",
    r"\b(?:usd ?|[a-z]{1,3})#|# ?usd\b": "#",
    r"#(?: ?/ ?\w+| (?:per|a|an) (?!rival|bit|lot|little)\w+| each| apiece| in (?:all|total)"
    r"| total| cash| even| flat)+": "#",
}
_REWRITES = [(re.compile(pattern), plain) for pattern, plain in _PLAIN.items()]
_NAMED_RIVAL = re.compile(r"\brivalz+\b")
_CLAUSE_END = re.compile(
    r"[.!?;\n\u2013\u2014]+| - |,? (?:but|so|however|because|since|although|though|while)\b"
    r"|(?:,| and| as(?<!high as)(?<!low as)(?<!far as)(?<!much as))(?= (?:we|our|you|your)\b)"
)


class Claim(Struct, frozen=True, gc=False):
    """A `limit` is a budget, a cost or a limit by name, and a `bound` is "no further than this".

    `final` calls the price that comes with the message the last, and a `bound` with no amount calls
    it the limit. A `rival` with no amount is a better offer. `rival` is its name, if that is given.
    """

    kind: Kind
    amount_minor: Decimal | None = None
    rival: str = ""


def names_of(sender: str, receiver: str, item: str, *rivals: str) -> Names:
    """What stands for each name in a clause, longest name first."""
    # A number would be taken for an amount, so rivals are told apart by their letters.
    words = {name: f"rival{'z' * place}" for place, name in enumerate(rivals, 1)}
    firsts = Counter(name.partition(" ")[0] for name in (sender, receiver, *rivals))
    words |= {receiver: "you", sender: "we"}
    # People shorten "Alder Mills" to "Alder".
    for name, word in list(words.items()):
        if len(first := name.partition(" ")[0]) > 3 and firsts[first] == 1:
            words.setdefault(first, word)
    words[item] = "item"
    return tuple(sorted(words.items(), key=lambda pair: -len(pair[0])))


def claims_in(text: str, side: Side, currency: str, names: Names = ()) -> list[Claim]:
    text = without_unsaid(_unnamed(text, names)).replace("#", " ").replace(currency.lower(), "usd")
    pieces, values, done = [], [], 0
    for amount in amounts_in(text):
        pieces += [text[done : amount.start], "#" if amount.may_be_money else "n"]
        values += [amount.value * minor_per_unit(currency)] * amount.may_be_money
        done = amount.end
    rivals = {word: name for name, word in reversed(names)}
    return [
        Claim(kind, None if place is None else values[place], rivals.get(rival, ""))
        for kind, place, rival in _read("".join([*pieces, text[done:]]), side)
    ]


def _unnamed(text: str, names: Names) -> str:
    """In lower case, and without the names, which may have numbers in them."""
    text = text.lower()
    for name, word in names:
        if name and (name := name.lower()) in text:
            own = {"we": "our", "you": "your"}.get(word, word)
            text = re.sub(rf"(?<!\w){re.escape(name)}['\u2019]s?(?!\w)", own, text)
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", word, text)
    return text


@lru_cache(maxsize=4096)
def _read(masked: str, side: Side) -> list[tuple[Kind, int | None, str]]:
    """Each claim, with which amount it is about. Many messages differ only in their amounts."""
    for pattern, plain in _REWRITES:
        masked = pattern.sub(plain, masked)
    found, earlier = list[tuple[Kind, int | None, str]](), 0
    for clause in _CLAUSE_END.split(masked):
        for kind, place, rival in _read_clause(" ".join(clause.split()), side):
            found.append((kind, None if place is None else earlier + place, rival))
        earlier += clause.count("#")
    return found


def _read_clause(clause: str, side: Side) -> Iterator[tuple[Kind, int | None, str]]:
    patterns = _patterns(side)
    if patterns["not_a_claim"].search(clause):
        return
    said = set()
    for place, mark in enumerate(re.finditer("#", clause)):
        # The amount in question is "@".
        before, after = clause[: mark.start()][-150:], clause[mark.end() :][:100]
        near = _NAMED_RIVAL.sub("rival", f"{before}@{after}")
        if kind := next((one for one in _ABOUT_AN_AMOUNT if patterns[one].search(near)), None):
            said.add(kind)
            # A name belongs to the nearest amount, as in "A is at #, and B at #".
            beside = before.rpartition("#")[2], after.partition("#")[0]
            names = _NAMED_RIVAL.findall(beside[0])[-1:] + _NAMED_RIVAL.findall(beside[1])
            yield kind, place, names[0] if names and kind.startswith("rival") else ""
    names, clause = _NAMED_RIVAL.findall(clause), _NAMED_RIVAL.sub("rival", clause)
    if not said & {"limit", "bound"} and patterns["bound_here"].search(clause):
        yield "bound", None, ""
    if patterns["better_offer"].search(clause):
        yield "rival", None, names[0] if len(names) == 1 else ""
    if patterns["final"].search(clause):
        yield "final", None, ""


@cache
def _patterns(side: Side) -> Mapping[str, re.Pattern[str]]:
    source = tomllib.loads(files(__package__).joinpath("claims.toml").read_text(encoding="utf-8"))
    words = source["words"] | source[side] | {"declining": DECLINING_TO_SAY}

    def spelt_out(pattern: str) -> str:
        return re.sub(r"<([a-z_]+)>", lambda name: f"(?:{spelt_out(words[name[1]])})", pattern)

    return {
        name: re.compile(rf"(?<![a-z])(?:{spelt_out('|'.join(lines))})(?![a-z])")
        for name, lines in source["patterns"].items()
    }
