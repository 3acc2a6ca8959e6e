"""One negotiation as a pure state machine. Each party runs its own, and feeds it every act."""

from protocol.acts import Act
from protocol.errors import HiggleError, LocalRuleError, PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.rulebook import (
    ACCEPT,
    BUYER,
    COMMITTED,
    COUNTER,
    ENDED,
    FIRM,
    HOLD,
    LAST_TURN,
    NEW,
    OFFER_LIFETIME_SECONDS,
    SUPPLIER,
    SUPPLIER_TURN,
    TRANSITIONS,
    Move,
    Side,
    State,
    max_offers,
)
from protocol.terms import Opening, Terms, ladder_of, same_order

_FINAL = frozenset({COMMITTED, ENDED})


class Session:
    """`side` is the party that runs it, which decides whose fault a broken rule is."""

    def __init__(self, opening: Opening, side: Side) -> None:
        self.opening = opening
        self.side = side
        self.state = NEW
        self.round = 0
        self.acts: list[Act] = []
        self.ladder = ladder_of(opening.list_terms)
        self._max_offers = max_offers(opening.rounds)

    def compose(self, move: Move, terms: Terms | None, now: int, text: str = "") -> Act:
        """This side's next act. Without terms, an `ACCEPT` is the binding acceptance."""
        side, sequence = self.side, len(self.acts) + 1
        if terms is None:
            accepts = self.acts[-1].reference if move is ACCEPT and self.acts else None
            return Act(side, move, sequence, now, text=text, accepts=accepts)
        firm = side is SUPPLIER and self.is_firm(move)
        return Act(side, move, sequence, now, terms, now + OFFER_LIFETIME_SECONDS, firm, text)

    def is_firm(self, move: Move) -> bool:
        """Whether the supplier's next offer, with this move, is one that the buyer can bind."""
        return move is ACCEPT or self.state is LAST_TURN

    def apply(self, act: Act) -> None:
        """Take the act, or raise and change nothing. Both sides run this for every offer."""
        acts, terms = self.acts, act.terms
        try:
            state = TRANSITIONS[self.state][act.sender, act.move]
        except KeyError:
            problem = f"The {act.sender} may not {act.move} in state {self.state}."
            raise self._fault(act, "out_of_turn", problem) from None
        if terms is None or state in _FINAL:
            self._check_ending(act, state)
            self.state = state
            acts.append(act)
            return
        if not (
            len(acts) + 1 == act.sequence <= self._max_offers
            and 0 < act.expires_at - act.at <= OFFER_LIFETIME_SECONDS
            and act.firm is (state is FIRM)
        ):
            raise self._misfit(act)
        if terms != self.ladder[terms.lines[0].unit_price_minor]:
            self._check_terms(act, terms)
        if act.move is not COUNTER:
            self._check_repetition(act)
        if act.sender is BUYER and self.state is not FIRM:
            self.round += 1
            if self.round == self.opening.rounds and state is SUPPLIER_TURN:
                state = LAST_TURN
        self.state = state
        acts.append(act)

    def _check_ending(self, act: Act, state: State) -> None:
        """An act that is no offer must be an acceptance or a withdrawal."""
        # A withdrawal can cross another message, so its place in the sequence does not matter.
        if state is ENDED:
            return
        if state is not COMMITTED or act.sequence != len(self.acts) + 1:
            raise self._misfit(act)
        offer = self.acts[-1]
        if act.accepts != offer.reference:
            raise self._fault(act, "stale_offer", "An acceptance must name the latest offer.")
        if act.at > offer.expires_at:
            raise self._fault(act, "offer_expired", "The offer has expired.")

    def _misfit(self, act: Act) -> HiggleError:
        """Why an act cannot come next."""
        if act.sequence != len(self.acts) + 1:
            return self._fault(act, "wrong_sequence", f"Expected act {len(self.acts) + 1}.")
        if act.sequence > self._max_offers:
            return self._fault(act, "too_many_offers", "The session has no offers left.")
        return self._fault(act, "invalid_terms", "The offer's expiry or firmness is wrong.")

    def _check_terms(self, act: Act, terms: Terms) -> None:
        """A buyer may ask for any term. A supplier may move only those that it opened with."""
        listed = self.opening.list_terms
        if not same_order(terms, listed) or terms.unit_price_minor <= 0:
            raise self._fault(act, "invalid_terms", "The offer's goods or price are wrong.")
        if terms.total_minor > MAX_AMOUNT_MINOR:
            raise self._fault(act, "invalid_terms", "The offer is too large.")
        if act.sender is not SUPPLIER or act.move is ACCEPT or not self._has_options(terms):
            return
        moved = {name for name, _ in terms.options.items() ^ listed.options.items()}
        moved.difference_update(term.name for term in self.opening.negotiable)
        if moved or terms.promotions != listed.promotions:
            raise self._fault(act, "invalid_terms", "The offer changes a term that is not open.")

    def _has_options(self, terms: Terms) -> bool:
        """Without any, a supplier may move delivery or payment, which the buyer then refuses."""
        return bool(self.opening.negotiable) or any(
            one.lines[1:] or one.custom or one.destination or one.promotions or one.shipping_option
            for one in (terms, self.opening.list_terms)
        )

    def _check_repetition(self, act: Act) -> None:
        acts = self.acts
        if act.move is ACCEPT or self.state is FIRM:
            if act.terms != acts[-1].terms:
                raise self._fault(act, "invalid_terms", "It must repeat the terms that it takes.")
        elif act.move is HOLD and (len(acts) < 2 or act.terms != acts[-2].terms):
            raise self._fault(act, "invalid_terms", "A hold must repeat one's own last terms.")

    def _fault(self, act: Act, code: str, problem: str) -> HiggleError:
        return LocalRuleError(problem) if act.sender is self.side else PeerError(code, problem)
