"""Route each thing that a person does: to a question, a reason, a confirmation or an operator.

It is deterministic, and it makes no move itself. A confirmed move goes to the engine.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from negotiation.people import answers, enquiries, interludes, references, replies, withdrawals
from negotiation.people.answers import Answer
from negotiation.people.conversation import MAX_MESSAGES_A_MINUTE
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Cleared, HandedOff, Noticed, Remarked, Said, Withdrawing
from negotiation.people.screening import Refused, screen
from negotiation.reading import charges, coded, extras
from negotiation.reading.draft import Draft
from negotiation.reading.reading import MOVES, Context, Intent, Reading
from protocol.errors import HiggleError
from protocol.rulebook import ACCEPT
from protocol.text import clean

MAX_MESSAGES = 500

Reader = Callable[[str, Context], Reading]

_NO_CONDITION = "There is no condition of yours to withdraw."
_NOBODY_YET = "My colleague has not joined yet, and will see what you have written."
_BUILT_ON = "A move was made on that condition, so only my colleague can set it aside."


class _Action(Struct, frozen=True, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    pass


class Say(_Action, frozen=True):
    """`shown` has the number of the proposal on the person's screen, if a screen can say."""

    text: str
    shown: tuple[int, ...] | None = None


class Confirm(_Action, frozen=True):
    """`number` names the proposal that the person was looking at."""

    number: int


class Drop(_Action, frozen=True):
    pass


class Human(_Action, frozen=True):
    pass


class Accept(_Action, frozen=True):
    """Shows an acceptance of the offer that stands, to be confirmed like any move."""


Action = Say | Confirm | Drop | Human | Accept


class Supervisor(ConversationTurn, frozen=True):
    """A turn that reads the person's words. What raises `Refused` has changed nothing."""

    sources: str = ""
    read: Reader = coded.read
    last_deal: references.LastDeal = lambda: None

    def take(self, action: Action) -> None:
        match action:
            case Say():
                self._hear(action)
            case Confirm(number=number):
                self.confirm(number)
            case Drop():
                self.drop()
            case Human():
                self.hand_off("asked")
            case Accept():
                self._check_rate()
                self.add(Said, "person", "I would like to accept your offer.")
                self.propose(Intent.ACCEPT, Draft())

    def _hear(self, message: Say) -> None:
        screen(message.text)
        self._check_rate()
        self.add(Said, "person", clean(message.text))
        text, last_move = answers.respelt(message.text), self.conversation.last_moves.get("person")
        if interludes.answer(self, text):
            return
        rest = enquiries.take_out(self, text, self._context(), self.sources)
        # The "ok" of "ok, how many?" agrees to nothing.
        is_spent = not any(map(str.isalnum, rest)) or answers.answer_in(rest) is Answer.YES
        if rest == text or not is_spent:
            self._understand(Say(rest, message.shown))
        # Out of turn, no move of theirs is coming before which they would be asked.
        is_unsettled = self.conversation.remarks and self.query is None
        if is_unsettled and not self.is_open and self.table.stage != "ended":
            self.ask_about_remarks(Intent.NONE, Draft())
        is_unanswered = not self.has_replied and last_move == self.conversation.last_moves.get(
            "person"
        )
        if is_unanswered and isinstance(self.conversation.control, HandedOff):
            self.say(_NOBODY_YET)

    def _understand(self, message: Say) -> None:
        answer = answers.answer_in(message.text)
        query, pending = self.query, self.pending
        shown = pending[1].terms if pending else None
        if (
            answer is None
            and shown
            and answers.repeats(message.text, shown, self.table.opening.currency)
        ):
            answer = Answer.PRAISE
        if answers.is_leaving(message.text):
            self.propose(Intent.LEAVE, Draft())
        elif answer is None:
            self._withdraw_or_read(message.text)
        elif isinstance(query, Withdrawing):
            withdrawals.answer(self, answer, query)
        elif answer is Answer.CANCEL and (self.is_open or query is None):
            self.drop()
        elif pending is not None:
            is_shown = message.shown is None or pending[0] in message.shown
            replies.to_proposal(self, answer if is_shown else None, *pending)
        elif query is not None:
            replies.to_query(self, answer, query)
        elif answer in (Answer.DEAL, Answer.PRAISE):
            if reading := self._read(message.text):
                self._route(message.text, reading)
        else:
            replies.otherwise(self, answer)

    def _withdraw_or_read(self, text: str) -> None:
        query = self.query
        own = withdrawals.withdrawable(self)
        taken, rest = withdrawals.split(text, own)
        if not taken and withdrawals.is_one(text):
            if query is None or isinstance(query, Withdrawing):
                self.say(_BUILT_ON if self.conversation.conditions else _NO_CONDITION)
            else:
                replies.to_query(self, Answer.NO, query)
        elif taken and not rest:
            withdrawals.ask(self, taken, self.held)
        elif reading := self._read(rest if taken else text):
            if taken and not reading.outside and reading.intent not in (Intent.HUMAN, Intent.LEAVE):
                withdrawals.ask(self, taken, self.held.merged(_draft_of(reading)))
            else:
                self._route(text, reading)

    def _read(self, text: str) -> Reading | None:
        """Note all that it says besides its move. None if it could not be read."""
        context = self._context()
        found, rest = references.split(text, self.table)
        try:
            reading = self.read(rest, context) if rest or not found else Reading()
        except HiggleError as error:
            # Unread words may hold a condition as well as any others.
            self.add(Remarked, (clean(text),))
            self.hand_off("unread", clean(str(error)))
            return None
        if found and reading.remarks:
            # The rest was respelt and cut, and a person is quoted only as they wrote.
            reading = replace(reading, remarks=(text,))
        constraints = tuple(clean(one, 200) for one in reading.constraints)
        self.add(Noticed, constraints, reading.urgent, reading.mood)
        if folded := self._charges_folded_in(text, reading, context):
            self.add(Cleared, folded)
        if reading.remarks:
            self.add(Remarked, tuple(map(clean, reading.remarks)))
        return references.resolve(self, found, reading, self.last_deal) if found else reading

    def _charges_folded_in(self, text: str, reading: Reading, context: Context) -> tuple[str, ...]:
        """The remarks that only added a charge, if this answers with a price that takes it in."""
        said, price = self.conversation.last_said, reading.unit_price_minor
        if price is None or len(said) < 3 or said[-2].text not in (extras.ALL_IN, extras.TAX):
            return ()
        charged = said[-3].text
        return tuple(
            one
            for one in self.conversation.remarks
            if one in charged
            and charges.is_all_it_adds(one, context)
            and charges.is_folded_in(price, charged, text, context.counted_in)
        )

    def _route(self, text: str, reading: Reading) -> None:
        if reading.intent is Intent.HUMAN:
            self.hand_off("asked")
        if reading.outside:
            self.set_conditions(self.conversation.last_words, _draft_of(reading))
        elif reading.intent is not Intent.HUMAN:
            self._reply(text, reading)

    def _reply(self, text: str, reading: Reading) -> None:
        conversation, pending = self.conversation, self.pending
        is_referred = enquiries.refer_remarks(self, reading)
        is_heeded = pending or conversation.operator is None
        if reading.intent in (*MOVES, Intent.LEAVE) and not reading.question:
            self._move(text, reading)
        elif reading.question and self.may_move and is_heeded:
            draft = self.draft.merged(reading.partial)
            if draft == self.draft:
                self.miss()
            self.ask(reading.question, draft)
        elif reading.remarks and pending and pending[1].terms:
            self.propose(Intent.ACCEPT if pending[1].move is ACCEPT else Intent.OFFER, Draft())
        elif reading.intent is Intent.WHY and conversation.operator is None:
            enquiries.explain(self, text, self.sources)
        elif not is_referred:
            replies.to_talk(self, text, reading)

    def _move(self, text: str, reading: Reading) -> None:
        """A vague yes, such as "sounds good", never replaces terms that the person put forward."""
        pending, ours = self.pending, self.table.last(self.table.agents_side)
        if reading.intent is Intent.ACCEPT and not answers.names_the_offer(
            text, ours, self.table.opening.currency
        ):
            if pending and pending[1].move is not ACCEPT:
                if self.conversation.remarks:
                    self.propose(Intent.OFFER if pending[1].terms else Intent.LEAVE, Draft())
                else:
                    replies.ask_again(self, pending[1])
                return
            is_plain = answers.says_accept(text) or replies.was_asked_to_accept(self)
            if not pending and self.draft != Draft() and not is_plain:
                self.propose(Intent.OFFER, Draft())
                return
            # Beside a question of their own, or after an operator's, a yes may mean anything.
            is_beside_a_question = self.has_replied and answers.answer_in(text) is not Answer.DEAL
            is_vague = is_beside_a_question or self.conversation.operator_may_have_asked
            if is_vague and not pending and not answers.speaks_of_accepting(text):
                self.say_it_is_no_move()
                return
        self.propose(reading.intent, _draft_of(reading), replies.acknowledgement(reading))

    def _check_rate(self) -> None:
        times = self.conversation.message_times
        if self.conversation.messages >= MAX_MESSAGES:
            raise Refused(f"This conversation has reached its limit of {MAX_MESSAGES} messages.")
        if sum(at > self.now - 60 for at in times) >= MAX_MESSAGES_A_MINUTE:
            raise Refused("That is too many messages at once. Please wait a minute.")

    def _context(self) -> Context:
        table, opening = self.table, self.table.opening
        return Context(
            side=table.side,
            item=opening.item,
            currency=opening.currency,
            quantity=opening.list_terms.quantity,
            mine=table.last(table.side),
            theirs=table.last(table.agents_side),
            list_terms=opening.list_terms,
            negotiable=opening.negotiable,
            draft=self.step.draft,
        )


def _draft_of(reading: Reading) -> Draft:
    if reading.intent is Intent.ACCEPT:
        return Draft()  # Its price is ours, and no offer of theirs.
    return reading.partial if reading.question else Draft(reading.unit_price_minor, reading.terms)
