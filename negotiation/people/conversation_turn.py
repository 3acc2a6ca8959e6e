"""A person's turn: from what they have said so far to one move that is shown and confirmed."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec

from msgspec import Struct

from negotiation.people import slips
from negotiation.people.conversation import Conversation, SinceLastOffer, quote
from negotiation.people.entries import (
    ASIDES,
    Asked,
    Cause,
    Cleared,
    Conditioned,
    Confirmed,
    Dropped,
    Entry,
    HeldBack,
    Missed,
    Proposed,
    Queried,
    Resumed,
    Said,
    Withdrawing,
)
from negotiation.people.proposals import NotNegotiable, accepts, move_of, on_offer, propose
from negotiation.people.screening import Refused
from negotiation.people.table import Table
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.reading import Intent, Unclear
from protocol.money import format_money
from protocol.rulebook import ACCEPT, HOLD, SUPPLIER, WALK_AWAY, Move
from protocol.terms import Terms
from protocol.text import clean

_P = ParamSpec("_P")

_NOT_YET = "It is our turn, so that was not taken as an offer. Please wait for our answer."
_ONLY_ACCEPT = 'A new offer has to wait for my colleague. You can still take ours: write "accept".'
_SAME_AGAIN = 'We have that offer already. You can make a new one, or write "accept" to take ours.'
_HELD_BACK = (
    "I cannot agree to that. It has not been sent, so that you can still take our offer: write "
    '"accept". Or write "walk away", or send the same price again to put it to a colleague, which '
    "gives up our offer."
)
_ONLY_THAT = (
    'Your last offer was {}, and no other can be sent. Give that price again, or write "accept" '
    'to take ours, or "walk away".'
)
_ROUNDS_OVER = "The rounds are over, so your last offer is the only one that can still be taken."
_CONDITION_FIRST = "Only my colleague can go on from your condition, so nothing was sent."
_UNANSWERED = "Your question is still with my colleague, and these terms do not depend on it. "
_NO_OFFER = "An offer cannot hold that condition, so nothing was sent. My colleague will answer it."
_TOO_LATE = "That came after the terms were confirmed, and does not change them."
_RULING_FIRST = "Your condition still waits for my colleague's answer, so nothing was sent."
_NO_MOVE = 'I have not taken that as a move. To accept the offer that stands, write "accept".'
_WAY_OUT = 'To go on without it, write "withdraw my condition".'
_QUERY = (
    "Does any of that set a condition, or change what is being bought? Answer yes, and I will "
    "ask a colleague, or no to go on without it."
)
_QUOTED = 5
_MOST_MISSES = 2
_OVER = "That is over the reservation price set for your side."
_MAY_END = "If your side cannot pay it, confirming ends this negotiation."


class ConversationTurn(Struct, frozen=True):
    """For one moment of one conversation."""

    conversation: Conversation
    table: Table
    now: int

    @property
    def is_open(self) -> bool:
        return self.conversation.awaits_person(self.table)

    @property
    def may_move(self) -> bool:
        """While our turn waits for an operator, they can still answer the offer that stands."""
        return self.is_open or self.conversation.may_accept(self.table)

    @property
    def has_replied(self) -> bool:
        return self.conversation.last_said[-1].author != "person"

    @property
    def step(self) -> SinceLastOffer:
        return self.conversation.at(self.table.step)

    @property
    def pending(self) -> tuple[int, Proposed] | None:
        return self.step.pending if self.may_move else None

    @property
    def draft(self) -> Draft:
        return self.step.draft or Draft()

    @property
    def query(self) -> Queried | Withdrawing | None:
        """The open question about remarks or conditions, unless we have moved since."""
        if (query := self.conversation.query) is None:
            return None
        played = bool(self.conversation.confirmed("person", query.step))
        return query if self.table.step <= query.step + played else None

    @property
    def held(self) -> Draft:
        """The offer that came with this turn's conditions, and what was said of it since."""
        return self.step.held.merged(self.draft) if self.is_open else Draft()

    def propose(
        self, intent: Intent, said: Draft, preface: str = "", guessed: bool = False
    ) -> None:
        """Show the move that this comes to, or ask what stands in its way."""
        if not self.is_open and not self._may_go_out_of_turn(intent, said):
            self.withdraw()
            self.say(self._why_not_now())
            return
        pending = self.pending
        # Another price, or a no, takes an acceptance back, and our other terms with it.
        takes_back = pending and pending[1].move is ACCEPT and not said.terms
        draft = said if takes_back or intent is Intent.ACCEPT else self.draft.merged(said)
        try:
            move, terms = propose(intent, draft, self.table)
            last = None if self.conversation.operator else self.conversation.held_back
            if last and terms and move is not ACCEPT:
                if terms.unit_price_minor != last.unit_price_minor:
                    self.ask(_ONLY_THAT.format(self.table.spell(last)), Draft())
                    return
                move, terms = move_of(last, self.table, self.table.side)
            elif move is HOLD and not self.is_open:
                self.ask(_SAME_AGAIN, Draft())
                return
            # Remarks are asked about first, or an odd price would be doubted twice.
            is_ready = not self.conversation.remarks
            warning = self._check(move, terms, draft, said) if terms and is_ready else ""
        except NotNegotiable as request:
            self.set_conditions(self.conversation.last_words, draft, str(request))
        except Unclear as question:
            about = (question.about,) if question.about else ()
            self.ask(str(question), draft.merged(Draft(unsettled=about)))
        else:
            is_conditional = move is ACCEPT and bool(self.conversation.conditions)
            doubted = guessed or bool(warning) or is_conditional
            proposed = Proposed(self.now, self.table.step, move, terms, doubted)
            self._show(intent, draft, proposed, preface + warning)

    def _may_go_out_of_turn(self, intent: Intent, said: Draft) -> bool:
        """They can accept or leave. A new offer ends a deadlock, until an operator takes over."""
        is_free = intent is Intent.LEAVE or self.conversation.is_out_for_deadlock
        return self.may_move and (is_free or accepts(intent, said, self.table))

    def _why_not_now(self) -> str:
        conversation, table = self.conversation, self.table
        if table.turn is None:
            return "The bargaining is over."
        if not conversation.waits_for_operator(table) or not table.terms_of(table.agents_side):
            return _NOT_YET
        if conversation.conditions:
            return f"{_CONDITION_FIRST} {_WAY_OUT}"
        return _ROUNDS_OVER if table.closing else _ONLY_ACCEPT

    def _show(self, intent: Intent, draft: Draft, proposed: Proposed, preface: str) -> None:
        conversation, binds = self.conversation, proposed.move is not WALK_AWAY
        # Only an operator can take a conditional offer, and an acceptance passes no operator.
        is_unattended = proposed.move is ACCEPT or conversation.stake is None
        if binds and conversation.awaits_ruling and is_unattended:
            self.withdraw()
            self.say_it_is_no_move()
        elif binds and conversation.remarks:
            self.ask_about_remarks(intent, draft)
        else:
            preface += _UNANSWERED * (binds and conversation.has_open_question)
            self.say(f"{preface}Please check that I have understood.")
            conversation.add(proposed)

    def _check(self, move: Move, terms: Terms, draft: Draft, said: Draft) -> str:
        """A warning to show with the move. Raises `Unclear` for a price that looks like a slip."""
        table, own = self.table, self.conversation.own_stake
        # A price that waits to be confirmed has been through this already.
        typed = (said if self.pending else draft).unit_price_minor
        if move is HOLD:
            return ""
        is_over = slips.is_over_reservation(own, table.side, terms)
        is_repeated = PRICE in self.draft.unsettled and typed == self.draft.unit_price_minor
        if problem := slips.ruled_out(own, table.side, terms):
            raise Unclear(
                f"{problem} Nothing was sent. What do you propose?", PRICE if typed else None
            )
        price = format_money(draft.unit_price_minor or 0, table.opening.currency)
        if typed and not is_repeated and (is_over or slips.strays(typed, table, slips.ODD)):
            doubt = _OVER if is_over else "That is far from the prices on the table."
            again = f"If you do mean {price} each, send that figure again. Otherwise, what price?"
            raise Unclear(f"{doubt} {again}", PRICE)
        warning = f"{_OVER} {_MAY_END} " if is_over else ""
        if move is ACCEPT and draft.unit_price_minor not in (None, terms.unit_price_minor):
            warning += f"{price} goes past our own offer, so this would accept ours. "
        elif move is ACCEPT and self.step.had_other_than(terms):
            ours = format_money(terms.unit_price_minor, table.opening.currency)
            warning += f"This would accept our offer of {ours} each, in place of your own. "
        return warning

    def ask_about_remarks(self, intent: Intent, draft: Draft) -> None:
        remarks = self.conversation.remarks
        quoted = quote(clean(one, 200) for one in remarks[-_QUOTED:])
        more = ", and more before that" if len(remarks) > _QUOTED else ""
        if not self.is_open and self.table.turn is not None:
            # The agent cannot answer an offer until this is settled, and it may never be.
            self.hand_off("outside_mandate")
        self.ask(f"You wrote {quoted}{more}. {_QUERY}", draft)
        self.add(Queried, intent)

    def clear_remarks(self, intent: Intent) -> None:
        self.add(Cleared)
        self.resume()
        if self.may_move and intent is not Intent.NONE:
            self.propose(intent, Draft())
        else:
            self.say("Understood: that is no condition.")
            self.show_again(self.draft)

    def show_again(self, draft: Draft) -> None:
        """The person's own offer, once what stood in its way is settled."""
        if self.is_open and draft != Draft():
            self.propose(Intent.OFFER, draft)

    def resume(self) -> None:
        conversation = self.conversation
        is_barred = conversation.bars_agent(self.table.step)
        if conversation.is_out_for_conditions and not is_barred:
            self.add(Resumed)
            self.say("Then there is no need to wait for my colleague.")

    def set_conditions(self, message: str, said: Draft, detail: str = "") -> None:
        """Keep this message and the open remarks as conditions, and call an operator."""
        earlier = [one for one in self.conversation.remarks if one not in message]
        sentences = tuple(filter(None, (*earlier, message)))
        offer = on_offer(self.held.merged(said), self.table)
        self.add(Conditioned, sentences, offer)
        self.hand_off("outside_mandate", detail)
        self.say(_TOO_LATE if self.table.turn is None else f"{_NO_OFFER} {_WAY_OUT}")

    def say_it_is_no_move(self) -> None:
        self.say(f"{_RULING_FIRST} {_WAY_OUT}" if self.conversation.awaits_ruling else _NO_MOVE)

    def confirm(self, number: int) -> None:
        pending = self.pending
        if pending is None or pending[0] != number:
            raise Refused("Those terms no longer wait to be confirmed, so nothing was sent.")
        move, terms, step = pending[1].move, pending[1].terms, self.table.step
        if terms and move is not ACCEPT and self._would_be_refused_for_good(terms):
            self.add(HeldBack, terms)
            self.say(_HELD_BACK)
            return
        if not self.is_open:
            # The rules have turns alternate, so our side repeats the offer that they answer.
            if self.conversation.is_out_for_deadlock:
                self.add(Resumed)
            self.add(Confirmed, "agent", HOLD, self.table.last(self.table.agents_side))
            step += 1
        self.conversation.add(Confirmed(self.now, step, "person", move, terms))

    def _would_be_refused_for_good(self, terms: Terms) -> bool:
        """Only where the agent's refusal would follow at once, or this would tell of its limit."""
        talk, table = self.conversation, self.table
        if table.side is not SUPPLIER or not table.is_last_round or talk.held_back:
            return False
        agent_answers = talk.agent_has_floor or talk.is_out_for_deadlock
        if not agent_answers or talk.bars_agent(table.step) or talk.stake is None:
            return False
        return talk.stake.is_sure_to_refuse(terms)

    def drop(self) -> None:
        if self.withdraw() or (self.query and self.is_open):
            self.say("Nothing was sent. What would you like to propose?")

    def ask(self, question: str, draft: Draft) -> None:
        self.withdraw()
        self.say(question)
        if draft != Draft():
            self.add(Asked, draft)

    def withdraw(self) -> bool:
        """Drop what was put forward, so that no later yes confirms terms that were left behind."""
        if is_open := bool(self.step.pending or self.step.draft):
            self.add(Dropped)
        return is_open

    def hand_off(self, cause: Cause, detail: str = "") -> None:
        if cause not in ASIDES:
            self.withdraw()
        self.conversation.hand_off(self.now, self.table.step, cause, detail)

    def miss(self) -> bool:
        """Count a message that came to nothing. True once that has repeated."""
        conversation = self.conversation
        self.add(Missed)
        if conversation.misses >= _MOST_MISSES and conversation.control is None:
            self.hand_off("not_understood")
        return conversation.misses >= _MOST_MISSES and conversation.agent_has_floor

    def say(self, text: str) -> None:
        self.add(Said, "agent", text)

    def add(
        self, kind: Callable[Concatenate[int, int, _P], Entry], *a: _P.args, **k: _P.kwargs
    ) -> None:
        """Add an entry of this kind, made now and at this step."""
        self.conversation.add(kind(self.now, self.table.step, *a, **k))
