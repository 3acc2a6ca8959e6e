"""Route each thing that a person does: to a question, a reason, a confirmation or an operator.

It is deterministic, and it makes no move itself. A confirmed move goes to the engine.
"""

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from negotiation.people import answers, replies, withdrawals
from negotiation.people.answers import Answer
from negotiation.people.conversation import MAX_MESSAGES_A_MINUTE
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Cleared, Noticed, Remarked, Said, Withdrawing
from negotiation.people.screening import Refused, screen
from negotiation.reading import charges, coded, extras
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.reading import MOVES, Context, Intent, Mood, Reading
from negotiation.sources.reasons import Sources
from protocol.errors import HiggleError, InputError
from protocol.rulebook import ACCEPT
from protocol.text import clean

MAX_MESSAGES = 500

Reader = Callable[[str, Context], Reading]

_HELP = "I found no terms in that. You can make an offer, accept ours, ask why, or ask for a human."
_NO_CONDITION = "There is no condition of yours to withdraw."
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


Action = Say | Confirm | Drop | Human


# A folder is indexed once in a process.
_sources_in = lru_cache(maxsize=16)(Sources)


class Supervisor(ConversationTurn, frozen=True):
    """A turn that reads the person's words. What raises `Refused` has changed nothing."""

    sources: str = ""
    read: Reader = coded.read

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

    def _hear(self, message: Say) -> None:
        screen(message.text)
        self._check_rate()
        self.add(Said, "person", clean(message.text))
        self._understand(message)
        # Out of turn, no move of theirs is coming before which they would be asked.
        is_unsettled = self.conversation.remarks and self.query is None
        if is_unsettled and not self.is_open and self.table.stage != "ended":
            self.ask_about_remarks(Intent.NONE, Draft())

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
        if answer is None:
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
        try:
            reading = self.read(text, context)
        except HiggleError as error:
            # Unread words may hold a condition as well as any others.
            self.add(Remarked, (clean(text),))
            self.hand_off("unread", clean(str(error)))
            return None
        constraints = tuple(clean(one, 200) for one in reading.constraints)
        self.add(Noticed, constraints, reading.urgent, reading.mood)
        if folded := self._charges_folded_in(text, reading, context):
            self.add(Cleared, folded)
        if reading.remarks:
            self.add(Remarked, tuple(map(clean, reading.remarks)))
        return reading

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
        conversation, pending = self.conversation, self.pending
        if reading.intent is Intent.HUMAN:
            self.hand_off("asked")
        if reading.outside:
            self.set_conditions(conversation.last_words, _draft_of(reading))
        elif reading.intent is Intent.HUMAN:
            return
        elif reading.intent in (*MOVES, Intent.LEAVE) and not reading.question:
            self._move(text, reading)
        elif reading.question and self.is_open and (pending or conversation.control is None):
            self.ask(reading.question, self.draft.merged(reading.partial))
        elif reading.remarks and pending and pending[1].terms:
            self.propose(Intent.ACCEPT if pending[1].move is ACCEPT else Intent.OFFER, Draft())
        elif reading.intent is Intent.WHY and conversation.control is None:
            self._explain(text)
        else:
            self._answer_talk(reading)

    def _answer_talk(self, reading: Reading) -> None:
        """With an operator there, it is theirs to answer, unless an offer hangs on it."""
        conversation, remarks = self.conversation, reading.remarks
        if not remarks and set(reading.partial.unsettled) - {PRICE}:
            # The question about this term goes unasked, and the wish must not go with it.
            remarks = (conversation.last_words,)
            self.add(Remarked, remarks)
        may_ask = conversation.operator is None or self.draft != Draft()
        if remarks and may_ask and self.table.stage != "ended":
            self.ask_about_remarks(Intent.NONE, self.draft)
        elif conversation.control is None:
            self.say(_acknowledgement(reading) + _HELP)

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
            is_to_operator = self.conversation.operator_may_have_asked
            if is_to_operator and not pending and not answers.speaks_of_accepting(text):
                self.say_it_is_no_move()
                return
        self.propose(reading.intent, _draft_of(reading), _acknowledgement(reading))

    def _explain(self, question: str) -> None:
        table = self.table
        try:
            sources = _sources_in(self.sources) if self.sources else None
            found = sources and sources.explain(question, table.facts(), table.disputed())
        except InputError as error:
            self.hand_off("no_reason", str(error))
            return
        if found:
            self.add(Said, "agent", found.text, found.title, found.place)
        else:
            self.hand_off("no_reason")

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
    return reading.partial if reading.question else Draft(reading.unit_price_minor, reading.terms)


def _acknowledgement(reading: Reading) -> str:
    """Fixed sentences, since the person's own words are never echoed as the agent's."""
    if reading.mood is Mood.FRUSTRATED:
        return "I am sorry that this has been frustrating. "
    if reading.constraints:
        return "Thank you for explaining. "
    return "I understand that time is short. " if reading.urgent else ""
