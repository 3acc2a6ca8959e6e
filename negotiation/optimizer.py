"""Which options to offer: those that gain both sides most together, by this side's estimate.

Worth adds up and price moves it from one side to the other, so each term can be chosen alone. No
combination is ever listed. Early offers each try one new option, which shows the other side what
it costs here. Late offers use only options that the other side has itself put forward.
"""

from collections.abc import Mapping
from itertools import pairwise

from negotiation.priorities import Package, TheirPriorities
from negotiation.valuation import Valuation
from protocol.rulebook import BUYER
from protocol.terms import Terms

# Of the rounds: how long new options are tried.
_TRYING = 0.7
# As a share of the list total: the gain to hope for from an option as far as can be from any tried.
_HOPE = 0.04
# How many terms share one new option a round.
_TERMS_A_TRY = 4
# A term with no more options than this has each considered. A longer one is halved step by step.
_FEW_OPTIONS = 7


class Optimizer:
    def __init__(self, valuation: Valuation, rounds: int) -> None:
        self._buying = valuation.side is BUYER
        self._rounds = rounds
        self._total = max(valuation.list_terms.total_minor, 1)
        self._terms = valuation.negotiable
        self._places = [{o: place for place, o in enumerate(term.options)} for term in self._terms]
        self._own = [
            self._acceptable(valuation.worths.get(term.name), places)
            for term, places in zip(self._terms, self._places, strict=True)
        ]
        self._favourites = [max(own, key=own.__getitem__) for own in self._own]
        self._ends = [{min(own), max(own)} for own in self._own]
        self._shown: list[set[int]] = [set() for _ in self._terms]
        self._seen: list[set[int]] = [set() for _ in self._terms]
        self._theirs = TheirPriorities(self._own, list(map(len, self._places)), rounds)
        self.note(valuation.list_terms, mine=not self._buying)

    def note(self, terms: Terms, mine: bool) -> None:
        """Take in an offer by either side."""
        options = terms.options
        package = tuple(
            places.get(options.get(term.name, ""), -1)
            for term, places in zip(self._terms, self._places, strict=True)
        )
        records = self._shown if mine else self._seen
        for option, own, record in zip(package, self._own, records, strict=True):
            if option in own:
                record.add(option)
        if not mine and -1 not in package:
            share = terms.total_minor / self._total
            self._theirs.observe(package, -share if self._buying else share)

    def choose(self, round: int, own_weight: float = 1.0) -> dict[str, str]:
        """An `own_weight` under 1 leans their way, for when the price can move no further."""
        is_early = round <= _TRYING * self._rounds and round < self._rounds
        package = [self._best(term, is_early, own_weight) for term in range(len(self._terms))]
        if is_early and own_weight == 1:
            tries = [self._next_try(term, option) for term, option in enumerate(package)]
            tries.sort(reverse=True)
            for hope, term, option in tries[: -(-len(tries) // _TERMS_A_TRY)]:
                if hope > 0:
                    package[term] = option
        return self._named(tuple(package))

    def their_gain(self, terms: Terms) -> float:
        """For comparing offers: the higher, the better they should like it."""
        options, share = terms.options, terms.total_minor / self._total
        worth = sum(
            self._theirs.worth(number, self._places[number].get(options[term.name], 0))
            for number, term in enumerate(self._terms)
        )
        return worth + (share if self._buying else -share)

    def _acceptable(
        self, worths: Mapping[str, int] | None, places: Mapping[str, int]
    ) -> dict[int, float]:
        own = {places[o]: worth / self._total for o, worth in (worths or {}).items() if o in places}
        # With no option in common no deal can pass the guards, whichever is picked.
        return own or dict.fromkeys(places.values(), 0.0)

    def _joint(self, term: int, option: int, own_weight: float = 1.0) -> float:
        return own_weight * self._own[term][option] + self._theirs.worth(term, option)

    def _best(self, term: int, is_early: bool, own_weight: float) -> int:
        known = self._seen[term]
        if is_early or not known:
            known = known | self._shown[term] | {self._favourites[term]}
        return max(sorted(known), key=lambda option: self._joint(term, option, own_weight))

    def _next_try(self, term: int, best: int) -> tuple[float, int, int]:
        """The option not yet shown that may add most, with how much."""
        own, shown, span = self._own[term], self._shown[term], len(self._places[term])
        if best not in shown:
            return 0.0, term, best
        if len(own) <= _FEW_OPTIONS:
            fresh = set(own)
        else:
            marks = sorted(shown | self._seen[term] | self._ends[term])
            fresh = {*marks, *((low + high) // 2 for low, high in pairwise(marks))}
        now = self._joint(term, best)
        hopes = [
            (self._joint(term, o) - now + _HOPE * min(abs(o - s) for s in shown) / span, term, o)
            for o in fresh - shown
            if o in own
        ]
        return max(hopes, default=(0.0, term, best))

    def _named(self, package: Package) -> dict[str, str]:
        return {term.name: term.options[o] for term, o in zip(self._terms, package, strict=True)}
