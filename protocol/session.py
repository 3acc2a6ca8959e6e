"""One negotiation as a pure state machine. Each party runs its own, and feeds it every act."""

from protocol.acts import Act
from protocol.errors import HiggleError, LocalRuleError, PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.rulebook import (
    ACCEPT,
    BUYER,
    HOLD,
    OFFER_LIFETIME_SECONDS,
    TRANSITIONS,
    WALK_AWAY,
    Move,
    Side,
    State,
    max_offers,
)
from protocol.terms import Opening, Terms


class Session:
    """`side` is the party that runs it, which decides whose fault a broken rule is."""

    __slots__ = ("_max_offers", "acts", "opening", "round", "side", "state")

    def __init__(self, opening: Opening, side: Side) -> None:
        self.opening = opening
        self.side = side
        self.state = State.NEW
        self.round = 0
        self.acts: list[Act] = []
        self._max_offers = max_offers(opening.rounds)

    def compose(self, move: Move, terms: Terms | None, now: int, text: str = "") -> Act:
        """This side's next act. Without terms, an `ACCEPT` is the binding acceptance."""
        side, sequence = self.side, len(self.acts) + 1
        if terms is None:
            accepts = self.acts[-1].reference if move is ACCEPT and self.acts else None
            return Act(side, move, sequence, now, text=text, accepts=accepts)
        expires_at = now + OFFER_LIFETIME_SECONDS
        return Act(side, move, sequence, now, terms, expires_at, self.is_firm(move), text)

    def is_firm(self, move: Move) -> bool:
        """Whether this side's next move would be an offer that the other can bind."""
        return TRANSITIONS[self.state].get((self.side, move)) is State.FIRM

    def apply(self, act: Act) -> None:
        """Take the act, or raise and change nothing."""
        state = TRANSITIONS[self.state].get((act.sender, act.move))
        if state is None:
            problem = f"The {act.sender} may not {act.move} in state {self.state}."
            raise self._fault(act, "out_of_turn", problem)
        # A withdrawal can cross another message, so its place in the sequence does not matter.
        if act.move is not WALK_AWAY:
            if act.sequence != len(self.acts) + 1:
                raise self._fault(act, "wrong_sequence", f"Expected act {len(self.acts) + 1}.")
            if state is State.COMMITTED:
                self._check_acceptance(act)
            else:
                self._check_offer(act, state)
                if act.sender is BUYER and self.state is not State.FIRM:
                    self.round += 1
                    if state is State.SUPPLIER_TURN and self.round == self.opening.rounds:
                        state = State.LAST_TURN
        self.state = state
        self.acts.append(act)

    def _check_offer(self, act: Act, state: State) -> None:
        terms, acts = act.terms, self.acts
        if terms is None or act.firm != (state is State.FIRM):
            raise self._fault(act, "invalid_terms", "The offer lacks terms or is wrongly marked.")
        if terms.quantity != self.opening.list_terms.quantity:
            raise self._fault(act, "invalid_terms", "The quantity is fixed for the session.")
        if terms.unit_price_minor < 1 or terms.total_minor > MAX_AMOUNT_MINOR:
            raise self._fault(act, "invalid_terms", "The price is out of range.")
        if not 0 < act.expires_at - act.at <= OFFER_LIFETIME_SECONDS:
            raise self._fault(act, "invalid_terms", "The offer's expiry is out of range.")
        if act.sequence > self._max_offers:
            raise self._fault(act, "too_many_offers", "The session has no offers left.")
        if act.move is ACCEPT or self.state is State.FIRM:
            if terms != acts[-1].terms:
                raise self._fault(act, "invalid_terms", "It must repeat the terms that it takes.")
        elif act.move is HOLD and (len(acts) < 2 or terms != acts[-2].terms):
            raise self._fault(act, "invalid_terms", "A hold must repeat one's own last terms.")

    def _check_acceptance(self, act: Act) -> None:
        offer = self.acts[-1]
        if act.accepts != offer.reference:
            raise self._fault(act, "stale_offer", "An acceptance must name the latest offer.")
        if act.at > offer.expires_at:
            raise self._fault(act, "offer_expired", "The offer has expired.")

    def _fault(self, act: Act, code: str, problem: str) -> HiggleError:
        return LocalRuleError(problem) if act.sender is self.side else PeerError(code, problem)
