"""The words that a draft may use, read from vocabulary.toml when first needed."""

import re
import tomllib
from functools import cache
from importlib.resources import files

import msgspec

_CONSONANT_THEN_Y = re.compile(r"[^aeiou]y$")
_HISSING_END = re.compile(r"(?:s|x|z|ch|sh|o)$")


class Vocabulary(msgspec.Struct, frozen=True):
    allowed: frozenset[str]
    # Words that are refused for a known reason, each with its objection.
    barred: dict[str, str]
    # Phrases inside which a word that is not otherwise allowed is harmless.
    idioms: re.Pattern[str]


@cache
def load_vocabulary() -> Vocabulary:
    lists = tomllib.loads(files("negotiation.text").joinpath("vocabulary.toml").read_text("utf-8"))
    words = {kind: text.split() for kind, text in lists["allowed"].items()}
    allowed = {word for group in words.values() for word in group}
    allowed.update(_with_s(word) for word in words["nouns"] + words["verbs"])
    allowed.update(form for verb in words["verbs"] for form in (_with_ed(verb), _with_ing(verb)))
    allowed.update(_with_ly(adjective) for adjective in words["adjectives"])
    barred = {word: why for why, text in lists["barred"].items() for word in text.split()}
    idioms = re.compile(rf"\b(?:{'|'.join(lists['idioms'])})\b")
    return Vocabulary(frozenset(allowed - barred.keys()), barred, idioms)


def _with_s(word: str) -> str:
    if _CONSONANT_THEN_Y.search(word):
        return word[:-1] + "ies"
    return word + ("es" if _HISSING_END.search(word) else "s")


def _with_ed(verb: str) -> str:
    return verb[:-1] + "ied" if _CONSONANT_THEN_Y.search(verb) else verb.removesuffix("e") + "ed"


def _with_ing(verb: str) -> str:
    return (verb if verb.endswith("ee") else verb.removesuffix("e")) + "ing"


def _with_ly(adjective: str) -> str:
    if _CONSONANT_THEN_Y.search(adjective):
        return adjective[:-1] + "ily"
    if adjective.endswith("ic"):
        return adjective + "ally"
    return adjective[:-1] + "y" if adjective.endswith(("ble", "ple")) else adjective + "ly"
