"""One negotiation as a NegMAS session, in which a puppet repeats the other side's offers."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from functools import cache
from typing import Any

from negotiation.strategies.negmas_agents import agent_class, contained, load_negmas, new_finalist
from negotiation.strategies.tactic import direction, position, propose
from negotiation.view import OPENING_SHARE, Decision, View
from protocol.rulebook import BUYER
from protocol.seeds import derive_seed

# NegMAS wants a finite set of outcomes: this many steps, from one end to the other. The league's
# scenarios have about 1,000, but usually at most 250 on the Pareto frontier. Here all are on it.
_STEPS = 100

_OWN, _PUPPET = "own", "puppet"


class Session(ABC):
    """An agent's side of a negotiation. A subclass sets `_mechanism` up, and steps it."""

    _mechanism: Any

    def __init__(self, view: View) -> None:
        self._heard: list[int | None] = []
        self._bounds = _bounds(view)

    def leads_to(self, view: View) -> bool:
        """Whether the view is of this negotiation, and not of a later one with the same party."""
        heard = self._heard
        return self._bounds == _bounds(view) and heard == _prices_heard(view)[: len(heard)]

    @abstractmethod
    def answer(self, view: View) -> Decision: ...

    @abstractmethod
    def _take_turn(self, heard_minor: int | None) -> None: ...

    def _catch_up(self, view: View) -> Any:
        """Play the agent's turn, and give the state. A resumed purchase has earlier ones too."""
        for price in _prices_heard(view)[len(self._heard) :]:
            with contained(derive_seed(view.seed, view.counterparty, str(len(self._heard)))):
                self._take_turn(price)
            self._heard.append(price)
        state = self._mechanism.state
        if state.has_error:
            raise RuntimeError(state.error_details)
        return state

    def _seat(self, own: Any, *, first: bool, **rules: object) -> None:
        space = own.ufun.outcome_space
        self._mechanism = _mechanism_class()(outcome_space=space, sync_calls=True, **rules)
        puppet = load_negmas().sao.SAONegotiator(id=_PUPPET)
        for negotiator in (own, puppet) if first else (puppet, own):
            self._mechanism.add(negotiator)

    def _step(self, response: str, outcome: int | None = None) -> None:
        negmas, offer = load_negmas(), None if outcome is None else (outcome,)
        self._mechanism.step({_PUPPET: negmas.SAOResponse(negmas.ResponseType[response], offer)})


class StockSession(Session):
    """For NegMAS's own agents. Outcome 0 is the opening price, and each later one is worse."""

    def __init__(self, agent: str, view: View) -> None:
        super().__init__(view)
        negmas, buying = load_negmas(), view.side is BUYER
        self._sign = direction(view)
        self._opening = view.opening_minor
        far = view.list_price_minor if buying else view.their_offers[0].worth_minor
        room = self._sign * (view.limit_minor - self._opening)
        self._tick = max(self._sign * (far - self._opening), room + 1, _STEPS) / _STEPS
        reserved = 1 - room / self._tick / _STEPS
        with contained(view.seed):
            space = negmas.make_os([negmas.make_issue(_STEPS + 1, "price")])
            utility = negmas.AffineUtilityFunction(
                [-1 / _STEPS], 1.0, outcome_space=space, reserved_value=reserved
            )
            own = agent_class(agent)(ufun=utility, id=_OWN)
            # MiCRO counts the other side's offers in a callback, and never moves without it.
            rules = {"one_offer_per_step": True, "extra_callbacks": True}
            self._seat(own, first=buying, n_steps=2 * view.rounds - buying, **rules)

    def answer(self, view: View) -> Decision:
        if view.closing:
            return propose(view, view.limit_minor)
        state = self._catch_up(view)
        if state.agreement is not None:
            return propose(view, view.their_offers[-1].worth_minor)
        if state.broken or state.current_proposer != _OWN:
            return Decision.walk_away()
        return propose(view, self._opening + self._sign * int(state.current_offer[0] * self._tick))

    def _take_turn(self, heard_minor: int | None) -> None:
        if heard_minor is not None:
            distance = self._sign * (heard_minor - self._opening)
            # Rounded against it, so that it never takes a price for a better one.
            self._step("REJECT_OFFER", min(max(-int(-distance // self._tick), 0), _STEPS))
        self._mechanism.step()


class LeagueSession(Session):
    """For a finalist, as in ANL 2024: it knows both utility functions, and its own reserved value.

    There a step is a move by each side, and the second mover's last move can only be to accept.
    That is the buyer's closing call. So the supplier moves first, with its list price in place of
    whatever it would open with, and the clock has one step more than there are rounds.
    """

    def __init__(self, agent: str, view: View) -> None:
        super().__init__(view)
        self._buying, self._list_minor = view.side is BUYER, view.list_price_minor
        self._prices = prices = league_prices(view)
        self._agreed_minor: int | None = None
        best, worst = (prices[0], prices[-1]) if self._buying else (prices[-1], prices[0])
        span = best - worst or 1
        mine = [(price - worst) / span for price in prices]
        theirs = [(best - price) / span for price in prices]
        reserved = (view.limit_minor - worst) / span
        # The league always leaves an agent outcomes to choose among, and some crash without.
        self._has_room = sum(map(view.within_limit, prices)) > 3
        if not self._has_room:
            return
        with contained(view.seed):
            own = new_finalist(
                agent,
                id=_OWN,
                ufun=_utility(mine, reserved),
                private_info={"opponent_ufun": _utility(theirs, 0.0)},
            )
            self._seat(own, first=not self._buying, n_steps=view.rounds + 1, extra_callbacks=False)
            if not self._buying:
                self._step("WAIT")

    def answer(self, view: View) -> Decision:
        if not self._has_room:
            return propose(view, view.opening_minor)
        state = self._catch_up(view)
        if self._agreed_minor is not None:
            # It stands by what it took, which may be a list price that nobody has offered yet.
            if view.closing and view.their_offers[-1].worth_minor > self._agreed_minor:
                return Decision.walk_away()
            return propose(view, self._agreed_minor)
        if view.closing or state.broken or state.current_proposer != _OWN:
            return Decision.walk_away()
        price = self._prices[state.current_offer[0]]
        if not self._buying and view.round < view.rounds:
            # The league lets it go back on an ask. Here that is a breach, and the buyer leaves at
            # the third. So the earlier ask stands, unless this is its last word.
            price = min(price, position(view))
        return propose(view, price)

    def _take_turn(self, heard_minor: int | None) -> None:
        if self._agreed_minor is not None or self._mechanism.state.broken:
            return
        price = self._list_minor if heard_minor is None else heard_minor
        # Rounded against it, so that it never takes a price for a better one.
        outcome = bisect_left(self._prices, price + (not self._buying)) - (not self._buying)
        self._step("REJECT_OFFER", min(max(outcome, 0), len(self._prices) - 1))
        if not self._buying:
            # The agent begins the next step, which stays open until the buyer has answered.
            self._step("WAIT")
        if self._mechanism.state.agreement is not None:
            self._agreed_minor = price


def league_prices(view: View) -> list[int]:
    """The outcomes, from a buyer's opening up to the list price, and on to the agent's own limit.

    A supplier does not know a buyer's target, and takes it to have none. So nothing here comes
    from the other side's limit or offers.
    """
    if view.side is BUYER:
        low, high = view.opening_minor, max(view.list_price_minor, view.limit_minor)
    else:
        low = min(round(view.list_price_minor * OPENING_SHARE), view.limit_minor)
        high = view.opening_minor
    steps = max(min(high - low, _STEPS), 1)
    return [low + max(high - low, 0) * step // steps for step in range(steps + 1)]


def _utility(values: list[float], reserved: float) -> Any:
    negmas = load_negmas()
    return negmas.LinearAdditiveUtilityFunction(
        [negmas.preferences.TableFun(dict(enumerate(values)))],
        outcome_space=negmas.make_os([negmas.make_issue(len(values), "price")]),
        reserved_value=reserved,
    )


def _bounds(view: View) -> tuple[int, ...]:
    return view.rounds, view.list_price_minor, view.opening_minor, view.limit_minor


def _prices_heard(view: View) -> list[int | None]:
    """The price that each of the agent's turns answers. The buyer's first answers no offer."""
    prices: list[int | None] = [offer.worth_minor for offer in view.their_offers]
    return [None, *prices] if view.side is BUYER else prices


@cache
def _mechanism_class() -> Any:
    """NegMAS's alternating offers, with no wall clock and no copy of each state.

    It would draw a random number each second, and so shift the agent's own draws.
    """
    without = {"time": 0.0, "state4history": None, "_add_to_history": lambda *_: None}
    return type("Untimed", (load_negmas().SAOMechanism,), without)
