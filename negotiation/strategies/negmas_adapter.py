"""NegMAS's negotiators, on either side. NegMAS is AGPL and optional, so only this imports it."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from types import ModuleType
from typing import Literal

from msgspec import Struct

from negotiation.failures import CRASHED
from negotiation.strategies.tactic import direction, propose
from negotiation.view import Decision, NegotiatorFailure, View
from protocol.errors import InputError
from protocol.rulebook import BUYER
from protocol.seeds import derive_seed

Agent = Literal["boulware", "conceder", "hybrid", "linear", "micro"]

_CLASSES: dict[Agent, str] = {
    "boulware": "BoulwareTBNegotiator",
    "conceder": "ConcederTBNegotiator",
    "hybrid": "HybridNegotiator",
    "linear": "LinearTBNegotiator",
    "micro": "MiCRONegotiator",
}

# NegMAS wants a finite set of outcomes: this many steps, from its opening price to the far end.
_STEPS = 100


class Negmas(Struct, forbid_unknown_fields=True, dict=True):
    """Each negotiation gets a NegMAS session of its own, in which a puppet plays the other side."""

    agent: Agent = "boulware"

    def __post_init__(self) -> None:
        # A missing extra is then an error in the scenario, and not a failure of every run.
        _negmas()

    @cached_property
    def _sessions(self) -> dict[str, "_Session"]:
        return {}

    def decide(self, view: View) -> Decision:
        if view.closing:
            return propose(view, view.limit_minor)
        if view.counterparty not in self._sessions:
            with _seeded(view.seed):
                self._sessions[view.counterparty] = _Session(self.agent, view)
        return self._sessions[view.counterparty].answer(view)


class _Session:
    """Outcome 0 is the negotiator's opening price, and each later one is worse for it."""

    def __init__(self, agent: Agent, view: View) -> None:
        negmas, buying = _negmas(), view.side is BUYER
        self._sign = direction(view)
        self._opening = view.opening_minor
        far = view.list_price_minor if buying else view.their_offers[0].worth_minor
        room = self._sign * (view.limit_minor - self._opening)
        self._step = max(self._sign * (far - self._opening), room + 1, _STEPS) / _STEPS
        space = negmas.make_os([negmas.make_issue(_STEPS + 1, "price")])
        utility = negmas.AffineUtilityFunction(
            [-1 / _STEPS], 1.0, outcome_space=space, reserved_value=1 - room / self._step / _STEPS
        )
        self._mechanism = negmas.SAOMechanism(
            outcome_space=space,
            n_steps=2 * view.rounds - buying,
            one_offer_per_step=True,
            sync_calls=True,
            # MiCRO counts the other side's offers in a callback, and never moves without it.
            extra_callbacks=True,
        )
        own = getattr(negmas.sao, _CLASSES[agent])(ufun=utility, id="own")
        puppet = negmas.sao.ToughNegotiator(ufun=utility, id="puppet")
        for negotiator in (own, puppet) if buying else (puppet, own):
            self._mechanism.add(negotiator)
        self._turns = 0

    def answer(self, view: View) -> Decision:
        """Play NegMAS's turn. A purchase that was resumed has earlier turns to catch up on."""
        negmas = _negmas()
        for heard in self._unheard(view):
            with _seeded(derive_seed(view.seed, view.counterparty, str(self._turns))):
                if heard is not None:
                    response = negmas.SAOResponse(negmas.ResponseType.REJECT_OFFER, (heard,))
                    self._mechanism.step({"puppet": response})
                self._mechanism.step()
            self._turns += 1
        state = self._mechanism.state
        if state.has_error:
            raise NegotiatorFailure(CRASHED, f"NegMAS failed: {state.error_details}")
        if state.agreement is not None:
            return propose(view, view.their_offers[-1].worth_minor)
        if state.broken or state.current_proposer != "own":
            return Decision.walk_away()
        return propose(view, self._opening + self._sign * int(state.current_offer[0] * self._step))

    def _unheard(self, view: View) -> Iterator[int | None]:
        """The outcome that each of its turns answers. The buyer's first answers none."""
        offers = (None, *view.their_offers) if view.side is BUYER else view.their_offers
        for offer in offers[self._turns :]:
            if offer is None:
                yield None
            else:
                distance = self._sign * (offer.worth_minor - self._opening)
                # Rounded against it, so that it never takes a price for a better one.
                yield min(max(-int(-distance // self._step), 0), _STEPS)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """NegMAS draws from Python's global generator, which is then put back as it was."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def _negmas() -> ModuleType:
    try:
        import negmas
    except ImportError as error:
        raise InputError(
            "The negmas negotiator needs NegMAS, which is AGPL: pip install 'higgle[negmas]'."
        ) from error
    module: ModuleType = negmas
    return module
