"""One negotiation as a pure state machine. Each party runs its own, and feeds it every act."""

from protocol.acts import Act
from protocol.errors import HiggleError, LocalRuleError, PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.rulebook import (
    ACCEPT,
    BUYER_TURN,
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
from protocol.terms import Opening, Terms, same_order


class Session:
    """`side` is the party that runs it, which decides whose fault a broken rule is."""

    def __init__(self, opening: Opening, side: Side) -> None:
        self.opening = opening
        self.side = side
        self.state = NEW
        self.round = 0
        self.acts: list[Act] = []
        listed = opening.list_terms
        self._first_line = listed.lines[0]
        self._has_details = bool(opening.negotiable or listed.lines[1:]) or any(
            (listed.custom, listed.destination, listed.promotions, listed.shipping_option)
        )
        self._rounds = opening.rounds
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
        """Take the act, or raise and change nothing."""
        before, move = self.state, act.move
        try:
            state = TRANSITIONS[before][act.sender, move]
        except KeyError:
            problem = f"The {act.sender} may not {move} in state {before}."
            raise self._fault(act, "out_of_turn", problem) from None
        # A withdrawal can cross another message, so its place in the sequence does not matter.
        if act.sequence != len(self.acts) + 1 and state is not ENDED:
            raise self._fault(act, "wrong_sequence", f"Expected act {len(self.acts) + 1}.")
        if state is COMMITTED:
            self._check_acceptance(act)
        elif state is not ENDED:
            self._check_offer(act, state)
            if move is not COUNTER:
                self._check_repetition(act)
            if before is BUYER_TURN or before is NEW:
                self.round += 1
                last = self.round == self._rounds and state is SUPPLIER_TURN
                state = LAST_TURN if last else state
        self.state = state
        self.acts.append(act)

    def _check_offer(self, act: Act, state: State) -> None:
        terms, ordered = act.terms, self._first_line
        if not (
            terms is not None
            and 0 < act.expires_at - act.at <= OFFER_LIFETIME_SECONDS
            and act.firm is (state is FIRM)
        ):
            raise self._fault(act, "invalid_terms", "The offer's expiry or firmness is wrong.")
        first = terms.lines[0]
        if not (
            first.item == ordered.item
            and first.quantity == ordered.quantity
            and 0
            < first.unit_price_minor * first.quantity
            <= MAX_AMOUNT_MINOR - terms.shipping_minor
        ):
            raise self._fault(act, "invalid_terms", "The offer's goods or price are wrong.")
        if (
            self._has_details
            or len(terms.lines) > 1
            or terms.custom
            or terms.destination
            or terms.promotions
            or terms.shipping_option
        ):
            self._check_details(act, terms)
        if act.sequence > self._max_offers:
            raise self._fault(act, "too_many_offers", "The session has no offers left.")

    def _check_details(self, act: Act, terms: Terms) -> None:
        """A buyer may ask for any term. A supplier may move only those that it opened with."""
        listed = self.opening.list_terms
        if not same_order(terms, listed) or terms.total_minor > MAX_AMOUNT_MINOR:
            raise self._fault(act, "invalid_terms", "The offer is for another order, or too large.")
        if act.sender is not SUPPLIER or act.move is ACCEPT:
            return
        moved = {name for name, _ in terms.options.items() ^ listed.options.items()}
        moved.difference_update(term.name for term in self.opening.negotiable)
        if moved or terms.promotions != listed.promotions:
            raise self._fault(act, "invalid_terms", "The offer changes a term that is not open.")

    def _check_repetition(self, act: Act) -> None:
        acts = self.acts
        if act.move is ACCEPT or self.state is FIRM:
            if act.terms != acts[-1].terms:
                raise self._fault(act, "invalid_terms", "It must repeat the terms that it takes.")
        elif act.move is HOLD and (len(acts) < 2 or act.terms != acts[-2].terms):
            raise self._fault(act, "invalid_terms", "A hold must repeat one's own last terms.")

    def _check_acceptance(self, act: Act) -> None:
        offer = self.acts[-1]
        if act.accepts != offer.reference:
            raise self._fault(act, "stale_offer", "An acceptance must name the latest offer.")
        if act.at > offer.expires_at:
            raise self._fault(act, "offer_expired", "The offer has expired.")

    def _fault(self, act: Act, code: str, problem: str) -> HiggleError:
        return LocalRuleError(problem) if act.sender is self.side else PeerError(code, problem)
