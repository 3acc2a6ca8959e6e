"""One conversation with a plain agent, and asking it again when its price is not clear."""

from collections.abc import Sequence
from uuid import UUID, uuid5

from buyer_agent.plain import wording
from negotiation.journal import Journal, Spoke
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading
from negotiation.reading.statements import read_statement
from negotiation.reading.verdicts import conditions_in
from negotiation.reading.wording import sentences_of
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.talk import Talker, Thread
from protocol.text import clean

_ASKS_AGAIN = 2
_QUOTED_CHARACTERS = 200
_SHORT_CHARACTERS = 30
_MAX_ID_CHARACTERS = 500


class Talk:
    """`spoken` is every exchange so far. `heard` is the last answer."""

    def __init__(self, talker: Talker, session_id: str, spoken: Sequence[Spoke] = ()) -> None:
        self.spoken = list(spoken)
        self.heard = spoken[-1].heard if spoken else ""
        self.is_refused = False
        self._talker = talker
        self._session_id = session_id
        self._kept = len(spoken)

    @property
    def order(self) -> str:
        """How far the order has come."""
        return next((one.order for one in reversed(self.spoken) if one.order), "")

    def keep(self, journal: Journal) -> None:
        for event in self.spoken[self._kept :]:
            journal.append(self._session_id, event)
        self._kept = len(self.spoken)

    async def send_order(self, text: str, journal: Journal) -> str:
        """It goes once at most, whatever crashes, since few agents would notice a repeat."""
        await self._talker.reach()
        self.spoken.append(Spoke(self._session_id, text, "", self._thread, order="sent"))
        self.keep(journal)
        return await self.say(text, once=True)

    @property
    def _thread(self) -> Thread:
        return self.spoken[-1].thread if self.spoken else Thread()

    @property
    def last_words(self) -> str:
        return (
            f"It said: {clean(self.heard, _QUOTED_CHARACTERS)!r}"
            if self.heard
            else "It said nothing."
        )

    async def say(self, text: str, once: bool = False) -> str:
        """The answer, less any echo. After a crash the same words go out under the same id."""
        id = uuid5(UUID(self._session_id), f"{len(self.spoken)} {text}")
        answer = await self._talker.say(text, self._thread, str(id), once)
        names = answer.thread.context_id + answer.thread.task_id
        if len(answer.text) > MAX_MESSAGE_CHARACTERS or len(names) > _MAX_ID_CHARACTERS:
            raise PeerError("oversized", f"It wrote over {MAX_MESSAGE_CHARACTERS:,} characters.")
        self.heard, self.is_refused = clean(answer.text), answer.is_refusal
        own = _without_echo(answer.text, text)
        asides = conditions_in(own)
        self.spoken.append(Spoke(self._session_id, text, self.heard, answer.thread, asides))
        return own

    async def ask_price(self, text: str, context: Context) -> Reading:
        """A reading that names a price, or that accepts, holds or leaves. Raises `PeerError`."""
        for _ in range(1 + _ASKS_AGAIN):
            reading = read_statement(await self.say(text), context)
            price, is_opening = reading.unit_price_minor, context.list_terms is None
            if self.is_refused and price is None:
                return Reading(intent=Intent.LEAVE)
            if price and price * (context.quantity or 1) <= MAX_AMOUNT_MINOR:
                return reading
            moves = (Intent.LEAVE,) if is_opening else (Intent.LEAVE, Intent.ACCEPT, Intent.HOLD)
            if price is None and reading.intent in moves:
                return reading
            text = wording.asking_again(context)
        raise PeerError("unclear", f"It was asked {1 + _ASKS_AGAIN} times. {self.last_words}")


def _without_echo(answer: str, said: str) -> str:
    """Our own sentences are not the agent's word. A short one may match by chance."""
    answer = answer.replace(said, "")
    for sentence in sentences_of(said):
        answer = answer.replace(sentence, "") if len(sentence) > _SHORT_CHARACTERS else answer
    return answer
