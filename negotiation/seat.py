"""One party's place in one negotiation: it stands between a negotiator and the session.

The buyer and the supplier each check a move against their own limits between `choose` and `say`.
"""

from collections.abc import Callable, Coroutine, Mapping
from inspect import isawaitable
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex

from msgspec import Struct
from msgspec.structs import replace

from negotiation.desk import Desk
from negotiation.failures import FAULTS, failure_from
from negotiation.guards import Guards
from negotiation.journal import Called, Ended, Event, Guarded, Journal, Moved
from negotiation.rivals import is_beaten
from negotiation.sanitizer import Facts
from negotiation.stance import Stance, first_view
from negotiation.trust import INITIAL_TRUST
from negotiation.view import Decision, Negotiator, NegotiatorFailure, Offer, Reason, View
from negotiation.writer import REASONS, write, write_call
from protocol.acts import Act
from protocol.money import MAX_AMOUNT_MINOR
from protocol.notary import Notary
from protocol.options import MAX_TERMS, option_form
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, WALK_AWAY, Move, Side
from protocol.session import Session
from protocol.terms import Opening, Terms, vary
from protocol.text import clean

if TYPE_CHECKING:
    from negotiation.llm.client import ModelClient

_INVALID = "invalid_move"


class Runtime(Struct, frozen=True):
    """A party's means. A bulk run swaps these for cheap ones, and keeps every rule and guard."""

    notary: Notary
    journal: Journal
    clock: Callable[[], int]
    writes_text: bool = True
    guards: Guards = Guards()
    model_client: "ModelClient | None" = None


class Choice(Struct, frozen=True, gc=False):
    """A decision, as the move and the terms that it comes to."""

    move: Move
    terms: Terms | None = None
    text: str = ""
    reason: Reason = ""
    why: str = ""
    # An auction's call, which is no price that the buyer has said it would pay.
    is_call: bool = False


LEAVE = Choice(WALK_AWAY)

Verdict = Choice | NegotiatorFailure


class Seat:
    def __init__(
        self, opening: Opening, side: Side, stance: Stance, runtime: Runtime, stream: str
    ) -> None:
        self.session = Session(opening, side)
        self.session_id = opening.session_id
        self.trust = INITIAL_TRUST
        self.my_offers: tuple[Offer, ...] = ()
        self.their_offers: tuple[Offer, ...] = ()
        names = (opening.buyer.name, opening.supplier.name)
        self._name, self.counterparty = names if side is BUYER else reversed(names)
        self._list_terms = terms = opening.list_terms
        self._highest_price_minor = (MAX_AMOUNT_MINOR - terms.shipping_minor) // terms.quantity
        self._stance = stance
        self._runtime = runtime
        self._stream = stream
        self._buying = side is BUYER
        self._first_view = first_view(opening, side, self.counterparty, stance)
        self._shown = self._first_view

    def now(self) -> int:
        return self._runtime.clock()

    def cost_minor(self) -> int:
        """What the other side's last offer would cost a buyer, for ranking it among others."""
        return self.their_offers[-1].terms.total_minor

    def note(self, event: Event) -> None:
        self._runtime.journal.append(self._stream, event)

    def note_guard(self, guard: str, detail: str) -> None:
        self.note(Guarded(self.session_id, self.view().round, guard, detail))

    def note_failure(self, failure: NegotiatorFailure) -> None:
        self.note(Ended(self.session_id, failure.cause, clean(str(failure)), failed=True))

    def view(self, rival_offers: tuple[Offer, ...] = ()) -> View:
        first, round = self._first_view, self.session.round
        closing = self._buying and round == first.rounds
        return replace(
            first,
            # The buyer's move begins a round.
            round=round + 1 if self._buying and not closing else round,
            closing=closing,
            trust=self.trust,
            my_offers=self.my_offers,
            their_offers=self.their_offers,
            rival_offers=rival_offers,
        )

    def decide(self, negotiator: Negotiator, view: View) -> Verdict | Coroutine[Any, Any, Verdict]:
        """Ask the negotiator. It is a stranger's code, so its failure is just another verdict.

        Only an async negotiator's verdict is a coroutine, since making one costs more than a move.
        """
        self._shown = view
        try:
            decision = negotiator.decide(view)
            if type(decision) is Decision:
                return self._resolve(decision)
        except FAULTS as error:
            return failure_from(error)
        return self._wait_for(decision)

    async def _wait_for(self, answer: object) -> Verdict:
        try:
            decision = await self._desk().lend(answer) if isawaitable(answer) else answer
            if not isinstance(decision, Decision):
                raise NegotiatorFailure(_INVALID, f"Expected a Decision, not {decision!r:.80}.")
            return self._resolve(decision)
        except FAULTS as error:
            return failure_from(error)

    def _desk(self) -> Desk:
        return Desk(
            self._name,
            self.session_id,
            self._runtime.guards,
            self._runtime.model_client,
            lambda call: self.note(Called(self.session_id, call)),
            self._resolve,
        )

    def say(self, choice: Choice) -> Act:
        """Phrase, sign, check and journal a move. The caller sends the act that this returns."""
        session, runtime = self.session, self._runtime
        text = self._phrase(choice) if choice.text or runtime.writes_text else ""
        act = session.compose(choice.move, choice.terms, runtime.clock(), text)
        act = runtime.notary.sign(session, act)
        self.replay(act)
        runtime.journal.append(self._stream, Moved(self.session_id, session.round, act, choice.why))
        return act

    def hear(self, act: Act) -> None:
        """Check, clean and journal the other side's act, or raise `PeerError`."""
        session = self.session
        self._runtime.notary.verify(session, act)
        words = act.text
        if words:
            act = replace(act, text=self._runtime.guards.cleaner(words))
        self.replay(act)
        self._runtime.journal.append(self._stream, Moved(self.session_id, session.round, act))
        if words and act.text.split() != words.split():
            detail = "Removed hidden characters or excess length from the other side's text."
            self.note(Guarded(self.session_id, session.round, "cleaner", detail))

    def replay(self, act: Act) -> None:
        session, terms = self.session, act.terms
        session.apply(act)
        if terms is None:
            return
        is_mine = act.sender is session.side
        party, price = self._name if is_mine else self.counterparty, terms.unit_price_minor
        offer = Offer(
            party, session.round, act.move, price, terms, act.firm, act.text, act.expires_at
        )
        if is_mine:
            self.my_offers += (offer,)
        else:
            self.their_offers += (offer,)

    def _resolve(self, decision: Decision) -> Choice:
        """The rulebook's name for a decision: the same price is a hold, and theirs an accept."""
        move, text, reason, why = decision.move, decision.text or "", decision.reason, decision.why
        if type(text) is not str or type(why) is not str or reason not in REASONS:
            raise NegotiatorFailure(_INVALID, "A decision's text, reason or why is not valid.")
        why, reason = why and clean(why), reason and self._if_true(reason)
        mine = self.my_offers[-1].terms if self.my_offers else None
        theirs = self.their_offers[-1].terms if self.their_offers else None
        price = decision.unit_price_minor
        if move is WALK_AWAY:
            return Choice(WALK_AWAY, None, text, "", why)
        if move is ACCEPT:
            if theirs is None:
                raise NegotiatorFailure(_INVALID, "There is no offer to accept yet.")
            return Choice(ACCEPT, theirs, text, reason, why)
        if move is HOLD:
            price = mine.unit_price_minor if mine else self._stance.opening_minor
        if type(price) is not int or not 0 < price <= self._highest_price_minor:
            price = self._whole_price(price)
        buying = self._buying
        # An order with further lines comes here with its terms spelt out, by `TermsSeat`.
        if decision.terms is not None and move is not HOLD:
            terms = self._spelt_out(price, decision.terms, mine or self._list_terms)
        else:
            terms = (
                mine if move is HOLD and mine else replace(self._list_terms, unit_price_minor=price)
            )
        if (
            theirs is not None
            and (price >= theirs.unit_price_minor if buying else price <= theirs.unit_price_minor)
            and theirs.at_price(price) == terms
        ):
            return Choice(ACCEPT, theirs, text, reason, why)
        if mine is None:
            return Choice(OFFER if buying else COUNTER, terms, text, reason, why)
        return Choice(HOLD if terms == mine else COUNTER, terms, text, reason, why)

    def _if_true(self, reason: Reason) -> Reason:
        """The template would state a claim as this party's own word, whoever chose it."""
        is_false = reason == "better_offer" and not is_beaten(self._shown, self.now())
        return "" if is_false else reason

    def _spelt_out(self, price: int, named: Mapping[str, object], last: Terms) -> Terms:
        try:
            names = [(option_form(name), typed) for name, typed in named.items()]
            options = last.options | {name: option_form(typed, name) for name, typed in names}
        except (AttributeError, ValueError) as error:
            problem = f"A decision's terms must map each term's name to an option: {error}"
            raise NegotiatorFailure(_INVALID, problem) from error
        terms = vary(self._list_terms, self.session.opening.negotiable, price, options)
        if len(terms.custom) > MAX_TERMS or terms.total_minor > MAX_AMOUNT_MINOR:
            raise NegotiatorFailure(_INVALID, "The offer has too many terms, or is too large.")
        return terms

    def _whole_price(self, price: object) -> int:
        # NumPy's integers are welcome. A float is not: it is usually dollars given for cents.
        if isinstance(price, bool) or not isinstance(price, SupportsIndex):
            problem = f"unit_price_minor must be a whole number of cents, not {price!r:.80}."
            raise NegotiatorFailure(_INVALID, problem)
        if not 0 < index(price) <= self._highest_price_minor:
            raise NegotiatorFailure(_INVALID, "unit_price_minor is out of range.")
        return index(price)

    def _phrase(self, choice: Choice) -> str:
        session = self.session
        if choice.text:
            refusal = self._runtime.guards.sanitizer(choice.text, self._public_facts(choice.terms))
            if refusal is None:
                return choice.text
            self.note_guard("sanitizer", f"Replaced a draft with the template: {refusal}.")
        opening = session.opening
        if choice.is_call and choice.terms is not None:
            return write_call(choice.terms, opening.currency)
        return write(
            session.side,
            choice.move,
            choice.terms,
            opening.currency,
            choice.reason,
            opening.negotiable,
        )

    def _public_facts(self, terms: Terms | None) -> Facts:
        opening = self.session.opening
        stated = terms or opening.list_terms
        amounts = [stated.unit_price_minor, stated.total_minor, opening.list_terms.unit_price_minor]
        if self.their_offers:
            # From the terms, since the offer's own price may be this side's private equivalent.
            amounts.append(self.their_offers[-1].terms.unit_price_minor)
        counts = (stated.quantity, stated.delivery_days)
        names = (opening.item, self._name, self.counterparty)
        return Facts(tuple(amounts), counts, names, opening.currency, stated)
