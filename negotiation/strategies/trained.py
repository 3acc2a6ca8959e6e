"""Numbers in and a number out: what the environments show a policy, and what its actions mean.

A trained policy extends one of the two classes, and is then an ordinary plugin. An observation is
made from a view alone, so it holds nothing that the seat may not know.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from negotiation.hooks import PriceView
from negotiation.strategies.tactic import direction, position, propose
from negotiation.view import Decision, View
from protocol.errors import InputError

Observation = NDArray[np.float32]

# Every number in an observation is cut to this range.
LOWEST, HIGHEST = -4.0, 4.0
# Of the room that is left before the limit. Three other actions follow these.
_CONCESSIONS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
_ALL_BUT_MEET, _ACCEPT, _WALK_AWAY = range(len(_CONCESSIONS), len(_CONCESSIONS) + 3)


class TrainedNegotiator(ABC):
    """Prices are shares of the list price. No action goes past the limit."""

    features = (
        *("progress", "is_last_turn", "limit", "my_price", "their_price"),
        *("my_concession", "their_concession", "best_rival", "rivals", "trust"),
    )
    actions = _WALK_AWAY + 1

    @abstractmethod
    def act(self, observation: Observation) -> int: ...

    def decide(self, view: View) -> Decision:
        return self.decision_for(view, self.act(self.observe(view)))

    @staticmethod
    def observe(view: View) -> Observation:
        """A party that has made no offer stands at its opening, or at the list price."""
        listed, mine, theirs = view.list_price_minor, view.my_offers, view.their_offers
        own, other = position(view), theirs[-1].worth_minor if theirs else listed
        rivals, sign = [one.worth_minor for one in view.rival_offers], direction(view)
        return _within_range(
            view.round / view.rounds,
            view.closing or view.round == view.rounds,
            view.limit_minor / listed,
            own / listed,
            other / listed,
            sign * (own - mine[-2].worth_minor) / listed if len(mine) > 1 else 0,
            sign * (theirs[-2].worth_minor - other) / listed if len(theirs) > 1 else 0,
            min(rivals) / listed if rivals else 1,
            len(rivals) / (len(rivals) + 1),
            view.trust,
        )

    @staticmethod
    def decision_for(view: View, action: int) -> Decision:
        """Where there is nothing within the limit to accept, accepting is a hold."""
        action, own = _checked(action, TrainedNegotiator.actions), position(view)
        if action == _WALK_AWAY:
            return Decision.walk_away()
        if action < _ALL_BUT_MEET:
            return propose(view, own + round(_CONCESSIONS[action] * (view.limit_minor - own)))
        theirs = view.their_offers
        if action == _ALL_BUT_MEET:
            # This is how a supplier stays in a reverse auction.
            return propose(view, theirs[-1].worth_minor - direction(view) if theirs else own)
        is_open = theirs and view.within_limit(theirs[-1].worth_minor)
        return Decision.accept() if is_open else propose(view, own)


class TrainedPricing(ABC):
    """Prices are shares of its first list price. The actions run evenly from its cost to that."""

    features = (
        *("progress", "is_new", "cost", "my_price", "lowest_rival", "mean_price", "rivals"),
        *("reputation", "share_of_demand", "win_rate", "sold_out"),
    )
    actions = 21

    @abstractmethod
    def act(self, observation: Observation) -> int: ...

    def set_price(self, view: PriceView) -> int:
        return self.price_for(view, self.act(self.observe(view)), self.actions)

    @staticmethod
    def observe(view: PriceView) -> Observation:
        first, rivals = view.first_price_minor, len(view.market_prices_minor) - (not view.is_new)
        return _within_range(
            view.period / view.periods,
            view.is_new,
            view.cost_minor / first,
            view.list_price_minor / first,
            (view.lowest_rival_minor or first) / first,
            (view.mean_price_minor or first) / first,
            rivals / (rivals + 1),
            view.reputation,
            view.sold / (view.market_demand or 1),
            view.deals / (view.asked or 1),
            view.sold_out,
        )

    @staticmethod
    def price_for(view: PriceView, action: int, actions: int) -> int:
        margin = view.first_price_minor - view.cost_minor
        return view.cost_minor + margin * _checked(action, actions) // (actions - 1)


def _within_range(*numbers: float) -> Observation:
    observation = np.array(numbers, np.float32)
    is_within = min(numbers) >= LOWEST and max(numbers) <= HIGHEST
    return observation if is_within else observation.clip(LOWEST, HIGHEST)


def _checked(action: int, actions: int) -> int:
    if (type(action) is int or np.ndim(action) == 0) and action in range(actions):
        return int(action)
    raise InputError(f"An action is a whole number from 0 to {actions - 1}, not {action!r:.40}.")
