"""One party's place in one negotiation: it stands between a negotiator and the session.

The buyer and the supplier each check a move against their own limits between `resolve` and `say`.
"""

from collections.abc import Callable
from functools import cached_property
from math import ceil, floor
from operator import ge, le
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from negotiation.decided_terms import spelt_out, whole_price, within_limits
from negotiation.failures import INVALID_MOVE
from negotiation.journal import Called, Ended, Guarded, Journal, Moved
from negotiation.packager import Bounds, Packager
from negotiation.rivals import is_beaten
from negotiation.text.facts import public_facts, recalled
from negotiation.text.guards import BlindDraft, Guards
from negotiation.text.voices import Persona
from negotiation.text.writer import REASONS, Writer
from negotiation.trust import INITIAL_TRUST
from negotiation.turn import Turn
from negotiation.view import Decision, NegotiatorFailure, Offer, View, Wording
from protocol.a2cn import as_kept
from protocol.acts import Act
from protocol.money import Price
from protocol.notary import Notary
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, WALK_AWAY, Move, Side
from protocol.session import Session
from protocol.terms import Opening, Terms
from protocol.text import clean

if TYPE_CHECKING:
    from negotiation.llm.client import ModelClient


class Runtime(Struct, frozen=True):
    """What a party needs to act: its signer, journal, clock, text guards, models and voice."""

    notary: Notary
    journal: Journal
    clock: Callable[[], int]
    writes_text: bool = True
    guards: Guards = Guards()
    model_client: "ModelClient | None" = None
    free_speech: bool = False
    persona: Persona = Persona()


class Stance(Struct, frozen=True, gc=False):
    """The private facts that a negotiator is trusted with. Its prices are worths."""

    opening_minor: int
    limit_minor: int
    reserve_minor: int
    seed: int
    budget_minor: int | None = None
    situation: str = ""
    they_set_rounds: bool = False
    is_part: bool = False
    must_buy: bool = False
    may_split: bool = False


class Choice(Struct, frozen=True, gc=False):
    """A decision, as the move and the terms that it comes to."""

    move: Move
    terms: Terms | None = None
    text: str = ""
    reason: Wording = ""
    why: str = ""


LEAVE = Choice(WALK_AWAY)


class Seat:
    """With no `bounds`, only the price of one line can move, and it moves in whole cents."""

    def __init__(
        self,
        opening: Opening,
        side: Side,
        stance: Stance,
        runtime: Runtime,
        stream: str,
        bounds: Bounds | None = None,
    ) -> None:
        self.session = session = Session(opening, side)
        self.session_id = opening.session_id
        self.trust = INITIAL_TRUST
        self.my_offers: tuple[Offer, ...] = ()
        self.their_offers: tuple[Offer, ...] = ()
        self.note = runtime.journal.writer(stream)
        self.now = runtime.clock
        self.valuation = valuation = bounds.valuation if bounds else None
        self.per = per = valuation.per if valuation else 1
        self._buying = side is BUYER
        names = (opening.buyer.name, opening.supplier.name)
        self._name, self.counterparty = names if self._buying else names[::-1]
        # Whether a price of ours is at least as good for the other side as one of theirs.
        self._meets = ge if self._buying else le
        self._runtime = runtime
        self._mine: Terms | None = None
        self._theirs: Terms | None = None
        self._packager = Packager(session, bounds, stance.limit_minor) if bounds else None
        listed = opening.list_terms
        line = listed.lines[0]
        price = max(valuation.equivalent(listed), 1) if valuation else int(line.unit_price_minor)
        # In the order of its fields, since a call with so many keywords takes five times as long.
        self._shown = self._first_view = View(
            side,
            0,
            opening.rounds,
            False,
            self.counterparty,
            line.item,
            opening.currency,
            line.quantity,
            price,
            stance.opening_minor,
            stance.limit_minor,
            stance.reserve_minor,
            stance.budget_minor,
            stance.situation,
            stance.seed,
            negotiable=valuation.negotiable if valuation else (),
            valuation=valuation,
            they_set_rounds=stance.they_set_rounds,
            per=per,
            is_part=stance.is_part,
            free_speech=runtime.free_speech,
            must_buy=stance.must_buy,
            may_split=stance.may_split,
        )

    @cached_property
    def writer(self) -> Writer:
        session = self.session
        return Writer(session.opening, session.side, self._runtime.persona, session.acts)

    def cost_minor(self) -> Price:
        """What the other side's last offer would cost a buyer, for ranking it among others."""
        terms = self.their_offers[-1].terms
        return self.valuation.landed_minor(terms) if self.valuation else terms.total_minor

    def note_guard(self, guard: str, detail: str) -> None:
        self.note(Guarded(self.session_id, self.view().round, guard, detail))

    def note_failure(self, failure: NegotiatorFailure) -> None:
        self.note(Ended(self.session_id, failure.cause, clean(str(failure)), failed=True))

    def view(self, rival_offers: tuple[Offer, ...] = (), rival_left_in: int = 0) -> View:
        first = self._first_view
        # The buyer's move begins a round.
        round = self.session.round + self._buying
        view = self._shown = replace(
            first,
            round=round,
            trust=self.trust,
            my_offers=self.my_offers,
            their_offers=self.their_offers,
            rival_offers=rival_offers,
        )
        if rival_left_in:
            view = self._shown = replace(view, rival_left_in=rival_left_in)
        if round > first.rounds:
            view = self._shown = replace(view, round=first.rounds, closing=True)
        return view if self._packager is None else self._packager.complete(view)

    def turn(self) -> Turn:
        runtime = self._runtime
        return Turn(
            self._name,
            self.session.opening,
            self.writer,
            runtime.guards,
            runtime.model_client,
            lambda call: self.note(Called(self.session_id, call)),
            self.resolve,
        )

    def resolve(self, decision: object) -> Choice:
        """The rulebook's name for a decision: the same price is a hold, and theirs an accept.

        Raises `NegotiatorFailure` for one that makes no sense, or that is itself a failure. Its
        fields are the negotiator's own objects, so reading them can raise any of the `FAULTS`.
        """
        if not isinstance(decision, Decision):
            raise _failure_in(decision)
        if not (
            type(price := decision.unit_price_minor) is int
            and decision.move is COUNTER
            and decision.terms is None
            and self._packager is None
            and (terms := self.session.ladder[price])
        ):
            terms = self._terms_of(decision)
        move, theirs = COUNTER, self._theirs
        if terms is None:
            move = WALK_AWAY
        elif (
            theirs is not None
            and self._meets(terms.lines[0].unit_price_minor, theirs.lines[0].unit_price_minor)
            and (terms == theirs or terms == theirs.at_price(terms.unit_price_minor))
        ):
            move, terms = ACCEPT, theirs
        elif self._mine is None:
            move = OFFER if self._buying else COUNTER
        elif terms == self._mine:
            move = HOLD
        if decision.text or decision.reason or decision.why:
            return self._with_words(move, terms, decision)
        return Choice(move, terms)

    def say(self, choice: Choice) -> Act:
        """Phrase, sign, check and journal a move. The caller sends the act that this returns."""
        session, runtime = self.session, self._runtime
        text = self._phrase(choice) if choice.text or runtime.writes_text else ""
        act = session.compose(choice.move, choice.terms, self.now(), text)
        act = runtime.notary.sign(session, act)
        self.replay(act)
        draft = choice.text and clean(str(choice.text))
        self.note(Moved(self.session_id, session.round, act, choice.why, choice.reason, draft))
        return act

    def hear(self, act: Act) -> None:
        """Check, clean and journal the other side's act, or raise `PeerError`."""
        session = self.session
        self._runtime.notary.verify(session, act)
        if act.proof is not None:
            act = as_kept(act, session.opening)
        if words := act.text:
            act = replace(act, text=self._runtime.guards.cleaner(words))
        self.replay(act)
        self.note(Moved(self.session_id, session.round, act))
        if words and act.text.split() != words.split():
            detail = "Removed hidden characters or excess length from the other side's text."
            self.note(Guarded(self.session_id, session.round, "cleaner", detail))

    def replay(self, act: Act) -> None:
        session = self.session
        session.apply(act)
        if (terms := act.terms) is None:
            return
        worth, net, is_mine = terms.lines[0].unit_price_minor, None, act.sender is session.side
        if type(worth) is not int or self._packager is not None:
            worth, net = self._weigh(terms, is_mine)
        party = self._name if is_mine else self.counterparty
        offer = Offer(
            party, session.round, act.move, worth, terms, act.firm, act.text, act.expires_at, net
        )
        if is_mine:
            self._mine = terms
            self.my_offers += (offer,)
        else:
            self._theirs = terms
            self.their_offers += (offer,)

    def _weigh(self, terms: Terms, is_mine: bool) -> tuple[int, Price | None]:
        if self._packager is not None:
            return self._packager.weigh(terms, is_mine)
        # The other side may use finer prices. They are rounded against this side.
        return (ceil if self._buying else floor)(terms.unit_price_minor), None

    def _with_words(self, move: Move, terms: Terms | None, decision: Decision) -> Choice:
        text, reason, why = decision.text or "", decision.reason, decision.why
        is_text = type(text) in (str, BlindDraft) and type(why) is type(reason) is str
        if not (is_text and (reason in REASONS or reason == "bare")):
            raise NegotiatorFailure(INVALID_MOVE, "A decision's text, reason or why is not valid.")
        # The template would state a claim as this party's own word, whoever chose it.
        is_false = reason == "better_offer" and not is_beaten(self._shown, self.now())
        if is_false or (terms is None and reason != "bare"):
            reason = ""
        return Choice(move, terms, text, reason, clean(why))

    def _terms_of(self, decision: Decision) -> Terms | None:
        if decision.move is WALK_AWAY:
            return None
        if decision.move is ACCEPT:
            if self._theirs is None:
                raise NegotiatorFailure(INVALID_MOVE, "There is no offer to accept yet.")
            return self._theirs
        if decision.move is HOLD:
            return self._mine or self._terms_for(self._first_view.opening_minor)
        if decision.terms is None:
            return self._terms_for(decision.unit_price_minor)
        opening, price = self.session.opening, decision.unit_price_minor
        return spelt_out(price, decision.terms, self._mine or opening.list_terms, opening, self.per)

    def _terms_for(self, worth: object) -> Terms:
        """The offer that is worth this much. It is theirs, if theirs is as good."""
        worth = whole_price(worth, self.session.opening, self.per)
        if (packager := self._packager) is None:
            return self.session.opening.list_terms.at_price(worth)
        if self.their_offers:
            theirs = self.their_offers[-1]
            if self._meets(worth, theirs.worth_minor) and packager.bounds.allows(theirs.terms):
                return theirs.terms
        return within_limits(packager.terms_for(worth))

    def _phrase(self, choice: Choice) -> str:
        opening, terms = self.session.opening, choice.terms
        if choice.text:
            ours = [offer.terms for offer in recalled(self.my_offers)]
            theirs = [offer.terms for offer in recalled(self.their_offers)]
            facts = public_facts(opening, self.session.side, choice.move, terms, ours, theirs)
            if (objection := self._runtime.guards.sanitizer(choice.text, facts)) is None:
                # No filter has vouched for the characters of these two.
                is_loose = type(choice.text) is BlindDraft or self._runtime.free_speech
                return clean(str(choice.text)) if is_loose else choice.text
            self.note_guard("sanitizer", f"Replaced a draft with the template: {objection}.")
        if not self._runtime.writes_text:
            # The writer would answer a conversation that has no words. A replay words it whole.
            return ""
        return self.writer.write(choice.move, terms, choice.reason)


def _failure_in(answer: object) -> NegotiatorFailure:
    if isinstance(answer, NegotiatorFailure):
        return answer
    return NegotiatorFailure(INVALID_MOVE, f"Expected a Decision, not {answer!r:.80}.")
