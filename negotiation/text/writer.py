"""The words for a move. A writer has the conversation, the move and a reason, and no secret."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import get_args

from negotiation.text import cues, questions
from negotiation.text.describe import describe, describe_price
from negotiation.text.voices import TERSE, Persona, VoiceName, load_voice
from negotiation.view import Reason, Wording
from protocol.acts import Act
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, Move, Side
from protocol.seeds import derive_seed
from protocol.terms import Opening, Terms

REASONS: tuple[Reason, ...] = get_args(Reason)

_TURNS_BETWEEN_POINTS = 3
_MOST_ANSWERS = 3
_FIGURE = re.compile(r"(?<!\S)\S*\d[^\s.?!]*(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")


class Writer:
    """One side's, in one negotiation. `acts` is the conversation, which its owner adds to.

    Its words follow from these alone, so a resumed or replayed negotiation is worded alike.
    """

    def __init__(self, opening: Opening, side: Side, persona: Persona, acts: Sequence[Act]) -> None:
        self.opening = opening
        self.side = side
        self.persona = persona
        self.acts = acts
        self.voice = load_voice(persona.voice)
        self._said: set[str] = set()
        self._acts_read = 0
        # So that a buyer does not say the same thing to three suppliers at once.
        self._start = derive_seed(0, opening.supplier.name)

    def note(self, move: Move, terms: Terms | None, reason: Wording = "") -> str:
        """What is to be said, in the fewest words, for a model to put in its own."""
        answers = self._answers(terms) if terms else []
        return " ".join([*answers, self._tersely(move, terms, reason)])

    def write(self, move: Move, terms: Terms | None, reason: Wording = "") -> str:
        """A reply to their last act, the move, and something in its favour, none said before."""
        if self.persona.voice == TERSE or reason in ("call", "bare") or self._passes_theirs(terms):
            return self._tersely(move, terms, reason)
        self._catch_up()
        kind = self._kind(move, terms)
        if terms is None:
            return self._statement([kind], None)
        reply, case = self._answers(terms), self._fresh([reason] if reason else [], terms)
        case += self._point(move)
        if kind in ("counter", "hold"):
            reply = reply or self._fresh(
                cues.reactions(self.opening, self.side, self.acts, terms), terms
            )
            if not (reply or case):
                case = self._fresh(cues.merits(self.opening, self.side, terms), terms)
        kinds = ["concede", kind] if move is COUNTER and self._concedes(terms) else [kind]
        return " ".join([*reply, self._statement(kinds, terms), *case, *self._terms(terms)])

    def _tersely(self, move: Move, terms: Terms | None, reason: Wording) -> str:
        if terms is not None and reason == "call":
            return self._call(terms)
        lines = load_voice(TERSE).lines
        said = [self._fill(lines[self._kind(move, terms)][0], terms)]
        if reason != "bare":
            said += [self._fill(lines[reason][0], terms)] if reason else []
            said += self._point(move)
        return " ".join([*said, *self._terms(terms)])

    def _kind(self, move: Move, terms: Terms | None) -> str:
        if terms is None:
            return "commit" if move is ACCEPT else "leave"
        if move is ACCEPT:
            return "accept" if self.side is BUYER else "confirm"
        if move is HOLD:
            return "renew" if self.acts and self.acts[-1].firm else "hold"
        return "open" if move is OFFER and len(terms.lines) == 1 else "counter"

    def _passes_theirs(self, terms: Terms | None) -> bool:
        """An auction's rule may pay more than was asked, which leaves nothing to haggle about."""
        theirs = self.acts[-1].terms if self.acts else None
        return bool(terms and theirs and cues.given_minor(self.side, theirs, terms) > 0)

    def _concedes(self, terms: Terms) -> bool:
        before = self.acts[-2].terms if len(self.acts) > 1 else None
        return before is not None and cues.given_minor(self.side, before, terms) > 0

    def _statement(self, kinds: Sequence[str], terms: Terms | None) -> str:
        """A long negotiation runs out of wordings, and then goes round them again."""
        lines = [line for kind in kinds for line in self.voice.lines[kind]]
        # A stride of seven mixes the kinds.
        start = (self._start + len(self.acts) // 2 * 7) % len(lines)
        if not self.acts and kinds == ["counter"]:
            # An order of several lines opens with a counter's words, and only the first will do.
            start = 0
        unsaid = self._unsaid(chain(lines[start:], lines[:start]), terms)
        return next(unsaid, None) or self._fill(lines[start], terms)

    def _fresh(self, groups: Iterable[str], terms: Terms) -> list[str]:
        """One line, from the first of the groups that has any left."""
        for group in groups:
            lines = self.voice.lines[group]
            start = self._start % len(lines) if self.side is BUYER else 0
            for line in self._unsaid(chain(lines[start:], lines[:start]), terms):
                return [line]
        return []

    def _unsaid(self, lines: Iterable[str], terms: Terms | None) -> Iterator[str]:
        filled = (self._fill(line, terms) for line in lines)
        return (line for line in filled if not self._said.issuperset(_wordings(line)))

    def _answers(self, terms: Terms) -> list[str]:
        asked = self.acts[-1].text if self.acts else ""
        # A stock line asks for no fact, though it may put an offer as a question.
        sentences = zip(_SENTENCE_END.split(asked), _wordings(asked), strict=False)
        asked = " ".join([one for one, wording in sentences if wording not in _stock_wordings()])
        round = len(self.acts) // 2 + 1
        return questions.answer(asked, self.opening, terms, self.side, round)[:_MOST_ANSWERS]

    def _point(self, move: Move) -> list[str]:
        """Each of the party's own has its turn, whoever words it."""
        points = self.persona.talking_points
        if not points or move not in (OFFER, COUNTER, HOLD):
            return []
        spacing = max(min(self.opening.rounds // len(points), _TURNS_BETWEEN_POINTS), 1)
        due, wait = divmod(len(self.acts) // 2, spacing)
        return [] if wait else [one + "." * one[-1].isalnum() for one in points[due : due + 1]]

    def _terms(self, terms: Terms | None) -> Iterator[str]:
        opening = self.opening
        if terms and opening.negotiable:
            yield f"Terms: {describe(terms, (term.name for term in opening.negotiable))}."
        if terms and terms.shipping_option and len(terms.lines) == 1:
            yield f"The order comes to {format_money(terms.total_minor, opening.currency)}."

    def _call(self, terms: Terms) -> str:
        price = describe_price(terms, self.opening.currency)
        if len(terms.lines) == 1:
            return f"We invite your bid for {terms.quantity:,}. The call is {price} each."
        return f"We invite your bid. The call is {price}."

    def _fill(self, line: str, terms: Terms | None) -> str:
        if terms is None or "{" not in line:
            return line
        currency, theirs = self.opening.currency, self.acts[-1].terms if self.acts else None
        return line.format(
            price=describe_price(terms, currency),
            theirs=describe_price(theirs, currency) if theirs and "{theirs}" in line else "",
            quantity=f"{terms.quantity:,}",
            days=terms.delivery_days,
            toward="up" if self.side is BUYER else "down",
        )

    def _catch_up(self) -> None:
        for act in self.acts[self._acts_read :]:
            if act.sender is self.side:
                self._said.update(_wordings(act.text))
        self._acts_read = len(self.acts)


@cache
def _stock_wordings() -> frozenset[str]:
    groups = (group for name in get_args(VoiceName) for group in load_voice(name).lines.values())
    lines = (re.sub(r"\{\w+\}", "0", line) for group in groups for line in group)
    return frozenset(chain.from_iterable(map(_wordings, lines)))


def _wordings(text: str) -> list[str]:
    """Its sentences, without their figures."""
    return _SENTENCE_END.split(_FIGURE.sub("#", text))
