"""One conversation with a plain agent, and asking it again when its price is not clear."""

from uuid import UUID, uuid5

from buyer_agent.plain import wording
from negotiation.journal import Spoke
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading
from negotiation.reading.statements import conditions_in, read_statement
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.talk import Talker, Thread
from protocol.text import clean

_ASKS_AGAIN = 2
_QUOTED_CHARACTERS = 200
_MAX_ID_CHARACTERS = 500


class Talk:
    """`spoken` is every exchange so far, which the caller journals. `heard` is the last answer."""

    def __init__(self, talker: Talker, session_id: str) -> None:
        self.spoken: list[Spoke] = []
        self.heard = ""
        self.is_refused = False
        self._talker = talker
        self._session_id = session_id

    @property
    def has_ordered(self) -> bool:
        return any(one.closes for one in self.spoken)

    @property
    def last_words(self) -> str:
        return (
            f"It said: {clean(self.heard, _QUOTED_CHARACTERS)!r}"
            if self.heard
            else "It said nothing."
        )

    async def say(self, text: str) -> str:
        """The answer, whole. After a crash the same words go out under the same id."""
        thread = self.spoken[-1].thread if self.spoken else Thread()
        id = uuid5(UUID(self._session_id), f"{len(self.spoken)} {text}")
        answer = await self._talker.say(text, thread, str(id))
        names = answer.thread.context_id + answer.thread.task_id
        if len(answer.text) > MAX_MESSAGE_CHARACTERS or len(names) > _MAX_ID_CHARACTERS:
            raise PeerError("oversized", f"It wrote over {MAX_MESSAGE_CHARACTERS:,} characters.")
        self.heard, self.is_refused = clean(answer.text), answer.is_refusal
        asides = conditions_in(answer.text)
        self.spoken.append(Spoke(self._session_id, text, self.heard, answer.thread, asides))
        return answer.text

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
