"""Route each thing that a person does: to a question, a reason, a confirmation or an operator.

It is deterministic, and it makes no move itself. A confirmed move goes to the engine.
"""

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from negotiation.people import answers
from negotiation.people.answers import Answer
from negotiation.people.conversation import Cleared, Conversation, Noticed, Proposed, Remarked, Said
from negotiation.people.screening import Refused, screen
from negotiation.people.table import Table
from negotiation.people.turn import Turn
from negotiation.reading import coded, extras
from negotiation.reading.draft import Draft
from negotiation.reading.reading import MOVES, Context, Intent, Mood, Reading
from negotiation.sources.reasons import Sources
from protocol.errors import HiggleError, InputError
from protocol.rulebook import ACCEPT
from protocol.text import clean

MAX_MESSAGES = 500
MAX_MESSAGES_A_MINUTE = 30

Reader = Callable[[str, Context], Reading]

_STILL_WAITS = (
    'I want to be sure what that answers, so nothing was sent. Write "confirm" if you mean what '
    'is shown here, or "cancel" to do something else.'
)
_HELP = "I found no terms in that. You can make an offer, accept ours, ask why, or ask for a human."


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


class Supervisor(Struct, frozen=True):
    """For one moment of one conversation. What raises `Refused` has changed nothing."""

    conversation: Conversation
    table: Table
    now: int
    sources: str = ""
    read: Reader = coded.read

    @property
    def _turn(self) -> Turn:
        return Turn(self.conversation, self.table, self.now)

    def take(self, action: Action) -> None:
        match action:
            case Say():
                self._hear(action)
            case Confirm(number=number):
                self._turn.confirm(number)
            case Drop():
                self._turn.drop()
            case Human():
                self._turn.hand_off("asked")

    def _hear(self, message: Say) -> None:
        screen(message.text)
        self._check_rate()
        turn, answer = self._turn, answers.answer_in(message.text)
        turn.add(Said(self.now, self.table.step, "person", clean(message.text)))
        if answer is Answer.CANCEL:
            turn.drop()
        elif answer is not None and (pending := turn.pending) is not None:
            is_shown = message.shown is None or pending[0] in message.shown
            self._answer_proposal(answer if is_shown else None, *pending)
        elif answer is not None and (query := turn.query) is not None:
            self._answer_query(answer, query.intent)
        elif answer is None or answer is Answer.DEAL:
            self._read(message.text)
        else:
            self._answer_otherwise(answer)

    def _answer_proposal(self, answer: Answer | None, number: int, proposed: Proposed) -> None:
        """A yes or a no is to the proposal only while nothing else has been asked."""
        conversation, turn = self.conversation, self._turn
        asked_last = not answers.spoke_since(conversation, number)
        is_to_operator = answers.operator_may_have_asked(conversation)
        is_yes = answer is Answer.YES or (answer is Answer.DEAL and proposed.move is ACCEPT)
        is_yes = is_yes and not proposed.doubted
        if answer is Answer.CONFIRM or (is_yes and asked_last and not is_to_operator):
            turn.confirm(number)
        elif answer is Answer.NO and not is_to_operator:
            turn.drop()
        else:
            self._ask_again(proposed)

    def _ask_again(self, proposed: Proposed) -> None:
        self._turn.say(_STILL_WAITS)
        self._turn.add(proposed)

    def _answer_query(self, answer: Answer, intent: Intent) -> None:
        turn = self._turn
        if answer is Answer.YES:
            turn.set_conditions()
        elif answer is Answer.NO:
            turn.add(Cleared(self.now, self.table.step))
            turn.propose(intent, Draft())
        else:
            turn.ask_about_remarks(intent, turn.draft)

    def _answer_otherwise(self, answer: Answer) -> None:
        """With nothing to confirm, a yes or a no is to our offer only if that was our last word."""
        conversation, turn = self.conversation, self._turn
        if answers.operator_may_have_asked(conversation) or not turn.is_open:
            if turn.is_open and answer is not Answer.NO:
                turn.say_it_is_no_move()
        elif turn.draft != Draft():
            if answer is Answer.NO:
                turn.drop()
            else:
                turn.propose(Intent.OFFER, Draft())
        elif answer is Answer.NO:
            turn.propose(Intent.HOLD, Draft())
        elif answer is Answer.YES and answers.offer_is_the_last_word(conversation, self.table.step):
            turn.propose(Intent.ACCEPT, Draft(), guessed=True)
        else:
            turn.say_it_is_no_move()

    def _read(self, text: str) -> None:
        context, turn = self._context(), self._turn
        try:
            reading = self.read(text, context)
        except HiggleError as error:
            # Unread words may hold a condition as well as any others.
            turn.add(Remarked(self.now, self.table.step, (clean(text),)))
            turn.hand_off("unread", clean(str(error)))
            return
        constraints = tuple(clean(one, 200) for one in reading.constraints)
        turn.add(Noticed(self.now, self.table.step, constraints, reading.urgent, reading.mood))
        if self._folds_in_the_charge(text, reading):
            turn.add(Cleared(self.now, self.table.step))
        if reading.remarks:
            turn.add(Remarked(self.now, self.table.step, tuple(map(clean, reading.remarks))))
        self._route(text, reading)

    def _folds_in_the_charge(self, text: str, reading: Reading) -> bool:
        """Whether it answers the question about a charge on top with a new price for everything."""
        said = self.conversation.all(Said)
        if len(said) < 3 or said[-2].text not in (extras.ALL_IN, extras.TAX):
            return False
        is_all_there_is = all(one in said[-3].text for one in self.conversation.remarks)
        price = reading.unit_price_minor
        return (
            is_all_there_is
            and price is not None
            and extras.is_folded_in(price, said[-3].text, text)
        )

    def _route(self, text: str, reading: Reading) -> None:
        conversation, turn = self.conversation, self._turn
        pending = turn.pending
        if reading.intent is Intent.HUMAN:
            turn.hand_off("asked")
        if reading.outside:
            turn.set_conditions(turn.last_words)
        elif reading.intent is Intent.HUMAN:
            return
        elif reading.intent in (*MOVES, Intent.LEAVE) and not reading.question:
            self._move(text, reading)
        elif reading.question and turn.is_open and (pending or conversation.control is None):
            turn.ask(reading.question, turn.draft.merged(reading.partial))
        elif reading.remarks and pending and pending[1].terms:
            turn.propose(Intent.ACCEPT if pending[1].move is ACCEPT else Intent.OFFER, Draft())
        elif conversation.control is not None:
            # Anything but a move is for the operator to answer.
            return
        elif reading.intent is Intent.WHY:
            self._explain(text)
        else:
            turn.say(_acknowledgement(reading) + _HELP)

    def _move(self, text: str, reading: Reading) -> None:
        """A vague yes, such as "sounds good", never replaces terms that the person put forward."""
        turn, pending = self._turn, self._turn.pending
        if reading.intent is Intent.ACCEPT and not answers.names_the_offer(text):
            if pending and pending[1].move is not ACCEPT:
                if self.conversation.remarks:
                    turn.propose(Intent.OFFER if pending[1].terms else Intent.LEAVE, Draft())
                else:
                    self._ask_again(pending[1])
                return
            if not pending and turn.draft != Draft():
                turn.propose(Intent.OFFER, Draft())
                return
            is_to_operator = answers.operator_may_have_asked(self.conversation)
            if is_to_operator and not pending and not answers.speaks_of_accepting(text):
                turn.say_it_is_no_move()
                return
        said = Draft(reading.unit_price_minor, reading.terms)
        turn.propose(reading.intent, said, _acknowledgement(reading))

    def _explain(self, question: str) -> None:
        table = self.table
        try:
            sources = _sources_in(self.sources) if self.sources else None
            found = sources and sources.explain(question, table.facts(), table.disputed())
        except InputError as error:
            self._turn.hand_off("no_reason", str(error))
            return
        if found:
            said = Said(self.now, table.step, "agent", found.text, found.title, found.place)
            self.conversation.entries.append(said)
        else:
            self._turn.hand_off("no_reason")

    def _check_rate(self) -> None:
        times = [said.at for said in self.conversation.all(Said) if said.author == "person"]
        if len(times) >= MAX_MESSAGES:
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
            draft=self.conversation.draft(table.step),
        )


def _acknowledgement(reading: Reading) -> str:
    """Fixed sentences, since the person's own words are never echoed as the agent's."""
    if reading.mood is Mood.FRUSTRATED:
        return "I am sorry that this has been frustrating. "
    if reading.constraints:
        return "Thank you for explaining. "
    return "I understand that time is short. " if reading.urgent else ""
