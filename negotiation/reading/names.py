"""Which of a deal's terms a clause is about."""

import re
from decimal import Decimal

from negotiation.reading.reading import Context, Unclear
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, as_number

_WORD = re.compile(r"[^\W\d_]+")
_GENERIC = frozenset(("rate", "of", "the", "and", "per", "day", "month", "option", "term"))


class Names:
    """The user's own terms. Each is known by the words that no other one has."""

    def __init__(self, context: Context) -> None:
        self.options = {term.name: term.options for term in context.negotiable}
        own = [name for name in self.options if name not in (PAYMENT_TERMS, DELIVERY_DAYS)]
        self.rates = [name for name in own if any(o.endswith("%") for o in self.options[name])]
        self.choices = [name for name in own if name not in self.rates]
        self._owners: dict[str, list[str]] = {}
        for name in own:
            for word in set(_words(name)) - _GENERIC or _words(name):
                self._owners.setdefault(word, []).append(name)

    def rates_in(self, text: str) -> list[str]:
        found = (self._owners.get(word, []) for word in _words(text))
        named = (owners[0] for owners in found if len(owners) == 1 and owners[0] in self.rates)
        return list(dict.fromkeys(named))

    def ask_which(self) -> Unclear:
        return Unclear(f"Which rate is that for: {' or '.join(map(spoken, self.rates))}?")

    def is_vague(self, text: str) -> bool:
        """Whether it has a word, such as "accrual", that several terms share."""
        return any(len(self._owners.get(word, ())) > 1 for word in _words(text))

    def numbered_choice(self, text: str, numbers: list[Decimal]) -> tuple[str, str] | None:
        """A named term that has one of these numbers as an option, as in "a 24 month warranty"."""
        for name in self.choices:
            if any(self._owners.get(word) == [name] for word in _words(text)):
                for option in self.options[name]:
                    if (number := as_number(option)) and number[0] in numbers:
                        return name, option
        return None

    def worded_choices(self, text: str) -> list[tuple[str, str]]:
        """Options that are words, such as "express"."""
        spaced = re.sub(r"[\W_]+", " ", f" {text} ")
        return [
            (name, option)
            for name in self.choices
            for option in self.options[name]
            if as_number(option) is None
            and f" {option.replace('_', ' ')} " in spaced
            and (option not in ("yes", "no", "none") or name.replace("_", " ") in spaced)
        ]


def ask_for(rate: str) -> Unclear:
    return Unclear(f"What should the {spoken(rate)} be, as a percentage?", rate)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in _WORD.findall(text.replace("mark down", "markdown"))]
