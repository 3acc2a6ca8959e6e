"""A stand-in for a vendor, who writes in words and is heard only through the supervisor.

Its habits are guesses, chosen to reach every route. They were not fitted to real people. It
does not react to how it is treated, and no operator answers it, so its figures are not comparable
with those of a pilot with real vendors.
"""

from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from negotiation.people.conversation import Conversation
from negotiation.people.supervisor import Confirm, Say, Supervisor
from negotiation.people.table import Table
from negotiation.view import Decision, View, Wait
from protocol.money import to_decimal
from protocol.rulebook import ACCEPT, COUNTER, HOLD, Move
from protocol.terms import Terms, vary

# The chance of each, in any one turn.
_ASKS_WHY, _ASKS_FOR_HUMAN, _ASKS_FOR_MORE = 0.15, 0.02, 0.01
# The share of the gap that a vendor gives in a turn is drawn once from this range.
_PACE = (0.05, 0.4)
# Its limit, as a share of the list price, is drawn once too. The scenario's cost still binds it.
_LIMIT = (0.78, 0.98)
# It settles for an offer this share of the list price short of its next ask.
_SLACK = 0.01

_PRICES = ("We could do {}", "Our price would be {} each", "How about {} per unit")
_RATES = ("{option} on the {name}", "{name} at {option}", "a {name} of {option}")
_ASIDES = ("", "", "", " We need to close this by Friday.", " Our clay costs have gone up.")
_ACCEPTS = ("That works for us.", "Agreed, we accept.", "Deal.")
_HOLDS = ("We are staying at our last offer.", "No, our offer stands.")
_HUMANS = ("Can I speak to a real person?", "Let me talk to a human, please.")
_WHYS = ("Why is the {} so high?", "What is the reason for the {}?", "Why do you need a {}?")
_MORE = ("Could you order 250 units instead?", "We would want exclusivity in return.")


class SimulatedVendor:
    """`table_of` gives what is public at a view, and `supervise` the supervisor for that turn."""

    def __init__(
        self,
        conversation: Conversation,
        table_of: Callable[[View], Table],
        supervise: Callable[[Table], Supervisor],
    ) -> None:
        self.misread = 0
        self._conversation = conversation
        self._table_of = table_of
        self._supervise = supervise

    def decide(self, view: View) -> Decision | Wait:
        table, random = self._table_of(view), Random(f"{view.seed} {view.round}")
        supervisor = self._supervise(table)
        names = [term.name.replace("_", " ") for term in view.negotiable] or ["price"]
        for chance, lines in (
            (_ASKS_WHY, _WHYS),
            (_ASKS_FOR_HUMAN, _HUMANS),
            (_ASKS_FOR_MORE, _MORE),
        ):
            if random.random() < chance:
                supervisor.take(Say(random.choice(lines).format(random.choice(names))))
        habits = Random(view.seed)
        limit = max(view.limit_minor, round(habits.uniform(*_LIMIT) * view.list_price_minor))
        move, terms = _intend(replace(view, limit_minor=limit), table, habits.uniform(*_PACE))
        # Misread twice, it does what a person would, and asks for one.
        for _ in range(2):
            if self._conversation.control is not None:
                break
            supervisor.take(Say(_words(move, terms, table, random)))
            number, proposed = self._conversation.at(table.step).pending or (0, None)
            if proposed is not None and (proposed.move, proposed.terms) == (move, terms):
                supervisor.take(Confirm(number))
                # It sends a last offer that was held back all the same.
                if self._conversation.confirmed("person", table.step):
                    break
                continue
            self.misread += 1
        else:
            supervisor.take(Say(_HUMANS[0]))
        if confirmed := self._conversation.confirmed("person", table.step):
            return confirmed.decision()
        return Wait("awaiting_operator", "The vendor waits for a human.")


def _intend(view: View, table: Table, pace: float) -> tuple[Move, Terms]:
    """Give a share of the gap on every term, unless that would pass its limit."""
    listed, bid = table.opening.list_terms, view.their_offers[-1]
    mine = table.last(table.side) or listed
    options = {}
    for term in view.negotiable:
        ours, theirs = mine.option(term.name), bid.terms.option(term.name)
        if ours in term.options and theirs in term.options:
            here, there = term.options.index(ours), term.options.index(theirs)
            options[term.name] = term.options[here + round(pace * (there - here))]
    last = round(mine.unit_price_minor)
    price = last + round(pace * (round(bid.terms.unit_price_minor) - last))
    ask = vary(listed, view.negotiable, price, mine.options | options)
    worth = view.valuation.equivalent(ask) if view.valuation else price
    close = bid.worth_minor >= worth - _SLACK * view.list_price_minor
    stuck = not view.within_limit(worth)
    if view.within_limit(bid.worth_minor) and (close or stuck or view.round == view.rounds):
        return ACCEPT, bid.terms
    return (HOLD, mine) if stuck or ask == mine else (COUNTER, ask)


def _words(move: Move, terms: Terms, table: Table, random: Random) -> str:
    if move is not COUNTER:
        return random.choice(_ACCEPTS if move is ACCEPT else _HOLDS)
    last = table.last(table.side) or terms
    parts = [
        random.choice(_PRICES).format(to_decimal(terms.unit_price_minor, table.opening.currency))
    ]
    for term in table.opening.negotiable:
        if (option := terms.option(term.name)) != last.option(term.name):
            name = term.name.replace("_", " ")
            parts.append(random.choice(_RATES).format(option=option, name=name))
    return f"{', '.join(parts)}.{random.choice(_ASIDES)}"
