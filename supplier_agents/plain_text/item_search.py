"""Which of a supplier's items a message names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from protocol.names import name_key

GOODS = "\ue000"
"""Stands for the item in a message. No text has it: it is a private-use character."""

_WORD = re.compile(r"\w+(?:[./,]\d\w*)*")
# These name no item by themselves, and do not make it another when they stand beside its name.
_ORDINARY = frozenset(
    """
    a about accept also am an and any are at available be best box boxes buy buying by can case
    cases confirm cost costs could deal delivered delivery do does dozen each for from get give go
    got has have hello hey hi how hundred i if in instead is it item items k like list ll m make
    many me much my need new no not of offer ok on one or order our pack packs pair pairs pay pcs
    per piece pieces please price priced prices purchase qty quantity quote s sell selling set sets
    shipped shipping some still stock take than thanks that the them these they this those thousand
    to total unit units us usd want we what which will with would x yes you your two three four five
    six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty seventy eighty
    ninety actually add maybe mean meant rather sorry then
    """.split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=[a-z]{2})(ies?)$|(?:(?<=[xz])|(?<=ss|[cs]h))es?$|(?<=[a-z][a-rt-z])s$")
_LEAST_TO_RESPELL = 5
# These bound the work that one message makes, however many items share its words.
_MOST_RESPELT, _MOST_MENTIONS = 30, 3


class Found(Struct, frozen=True):
    """The `items` that fit best, in the file's order.

    `named` has the words that they were found by, and `rest` has `GOODS` in place of those.
    """

    rest: str
    items: tuple[str, ...] = ()
    is_sure: bool = False
    named: tuple[str, ...] = ()


class ItemSearch:
    def __init__(self, items: Iterable[str]) -> None:
        self._items = list(items)

    def find(self, text: str, among: Sequence[str] = ()) -> Found:
        """Items `among` these are preferred, where others fit no better."""
        text = name_key(text).replace(GOODS, "")
        spans = list(_WORD.finditer(text))
        typed = [span[0] for span in spans]
        words = [_stem(word) for word in typed]
        if is_respelt := not self._candidates(words):
            words[:_MOST_RESPELT] = map(self._respelt, typed[:_MOST_RESPELT], words)
        where: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(words):
            where[word] += [place] * (len(where[word]) < _MOST_MENTIONS)
        fits = {n: self._fit(n, words, where) for n in sorted(self._candidates(words))}
        if not (best := self._best(fits, words, among)):
            return Found(text)
        places = fits[best[0]]
        is_sure = not (best[1:] or is_respelt or self._is_another(best[0], places, spans, words))
        for place in sorted(places, reverse=True):
            text = text[: spans[place].start()] + GOODS + text[spans[place].end() :]
        rest = re.sub(rf"{GOODS}(?:[\s,()\"'-]*{GOODS})*[)\"]?", f" {GOODS} ", text)
        named = tuple(dict.fromkeys(words[place] for place in sorted(places)))
        return Found(" ".join(rest.split()), tuple(self._items[n] for n in best), is_sure, named)

    @cached_property
    def _names(self) -> list[list[str]]:
        return [[_stem(word) for word in _WORD.findall(name_key(one))] for one in self._items]

    @cached_property
    def _own_words(self) -> list[set[str]]:
        return [_own(name) for name in self._names]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, own in enumerate(self._own_words):
            for word in own:
                index[word].append(number)
        return dict(index)

    def _candidates(self, words: list[str]) -> set[int]:
        return {number for word in set(words) for number in self._by_word.get(word, ())}

    def _respelt(self, typed: str, word: str) -> str:
        if len(typed) < _LEAST_TO_RESPELL or typed in _ORDINARY or not typed.isalpha():
            return word
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extractOne(word, self._by_word.keys(), scorer=OSA.distance, score_cutoff=1)
        return near[0] if near and near[0][0] == word[0] else word

    def _fit(self, number: int, words: list[str], where: dict[str, list[int]]) -> set[int]:
        """The places of its name's words. A figure or an ordinary word counts only in its place."""
        name = self._names[number]
        places = {place for word in self._own_words[number] for place in where.get(word, ())}
        for first, second in pairwise(name):
            for place in where.get(first, ()):
                if words[place + 1 : place + 2] == [second]:
                    places.update((place, place + 1))
        return places

    def _best(self, fits: dict[int, set[int]], words: list[str], among: Sequence[str]) -> list[int]:
        def rank(number: int) -> tuple[int, bool, bool]:
            named = {words[place] for place in fits[number]}
            return len(named), named == set(self._names[number]), self._items[number] in among

        ranks = {number: rank(number) for number, places in fits.items() if places}
        top = max(ranks.values(), default=None)
        return [number for number, one in ranks.items() if one == top]

    def _is_another(
        self, number: int, places: set[int], spans: list[re.Match[str]], words: list[str]
    ) -> bool:
        """Whether a word beside the name may make it another thing, as "leather" does a jacket."""
        name, first, last = self._names[number], min(places), max(places)
        if {words[place] for place in places} == set(name):
            return False
        pairs = [(first - 1, first)] + [(last + 1, last)] * (words[last] != name[-1])
        return any(
            spans[beside][0] not in _ORDINARY
            and not (beside < own and spans[beside][0][0].isdigit())
            and spans[max(beside, own)].start() - spans[min(beside, own)].end() == 1
            for beside, own in pairs
            if 0 <= beside < len(spans)
        )


def is_ordinary(word: str) -> bool:
    return word in _ORDINARY


def _own(name: list[str]) -> set[str]:
    """The words that an item is found by. One such as "Box" has only ordinary ones."""
    lettered = {word for word in name if any(map(str.isalpha, word))}
    return lettered - _ORDINARY_STEMS or lettered or set(name)


def _stem(word: str) -> str:
    """Alike for most singulars and their plurals."""
    return _ENDING.sub(lambda ending: "y" if ending[1] else "", word)


_ORDINARY_STEMS = frozenset(map(_stem, _ORDINARY))
