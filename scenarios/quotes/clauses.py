"""A desk's clauses and surcharges, and the conditions under which each is in a quote."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from scenarios.consistency import repeats
from scenarios.problems import quoted, suggest
from scenarios.quotes.values import NAMES, filled
from scenarios.reader import FileValue, Reader, many
from scenarios.sections import DERIVED, Key, keys_of, mapping
from scenarios.values import NAME, PRICE, text
from supplier_agents.quote_desk.desk import PLACEHOLDERS, Conditional, DeskPolicy
from supplier_agents.quote_desk.keywords import is_keyword
from supplier_agents.quote_desk.spelling import item_key

MAX_CLAUSES = 200


def conditional_reader(model: type[Conditional], item_word: str, details: Sequence[str]) -> Reader:
    """Of a list of clauses or surcharges. A condition's key is a plural: `items`, `regions`."""
    keys = keys_of(model, _READERS | {"items": NAMES.typed_as(_plural(item_word))})
    keys |= {_plural(name): Key(name, _KEYWORDS) for name in details}

    def build(given: dict[str, Any], _: FileValue) -> Conditional:
        words = {name: given.pop(name) for name in details if name in given}
        return model(**given, details=words)

    return many(mapping(keys).then(build), MAX_CLAUSES, split=filled)


def contradictions(desk: DeskPolicy, root: FileValue) -> Iterator[str]:
    for index, _ in repeats(clause.name for clause in desk.clauses):
        name = quoted(desk.clauses[index].name)
        yield f"{root.at('clauses', index).place}: two clauses are called {name}. Rename one."
    fillable = (*PLACEHOLDERS, *desk.details)
    for index, clause in enumerate(desk.clauses):
        for name in re.findall(r"\{([^{}]*)\}", clause.text):
            if name not in fillable:
                where = root.at("clauses", index, "text").place
                yield f"{where}: {quoted(name)} cannot be filled in. {suggest(name, fillable)}"
    named = [
        (root.at(key, index, _plural(desk.words.item)), name)
        for key, entries in (("clauses", desk.clauses), ("surcharges", desk.surcharges))
        for index, one in enumerate(entries)
        for name in one.items
    ]
    known = {item_key(name): name for item in desk.book for name in item.names} if named else {}
    for entry, name in named:
        if known and item_key(name) not in known:
            unknown = f"{quoted(name)} has no {desk.words.price}."
            yield f"{entry.place}: {unknown} {suggest(name, known.values())}"


def _plural(word: str) -> str:
    if re.search("(ss|x|ch|sh)$", word):
        return f"{word}es"
    return re.sub("(?<![aeiou])y$", "ie", word).removesuffix("s") + "s"


def _keywords(entry: FileValue) -> list[FileValue]:
    """`battery, paint` is two keywords, with or without its brackets."""
    return [part for one in filled(entry) for part in one.cut(",;") if part.text.strip()]


def _checked(keyword: str, _: FileValue) -> str:
    if not is_keyword(keyword):
        raise ValueError(f"{quoted(keyword)} has no word in it. Name goods, as in battery.")
    return keyword


_KEYWORDS = many(NAME.then(_checked), split=_keywords)
_READERS = {"text": text(4000), "keywords": _KEYWORDS, "amount_minor": PRICE, "details": DERIVED}
