"""A client's moves in one session, and what it is told of them."""

from collections.abc import Callable

from negotiation.people.answers import Answer
from negotiation.reading import coded
from negotiation.reading.reading import Context, Intent, Reading
from negotiation.text.questions import answered
from protocol.channel import PENDING, UNAVAILABLE
from protocol.errors import PeerError
from protocol.money import Price
from protocol.rulebook import (
    ACCEPT,
    BUYER,
    COMMITTED,
    COUNTER,
    ENDED,
    FIRM,
    HOLD,
    NEW,
    OFFER,
    SUPPLIER,
    WALK_AWAY,
    Move,
    Side,
)
from protocol.terms import Terms
from supplier_agents.plain_text import replies, wording
from supplier_agents.plain_text.conversation import Conversation, Question
from supplier_agents.plain_text.stand_in import StandIn

_YESES = (Answer.CONFIRM, Answer.YES, Answer.DEAL, Answer.PRAISE)
# The stock answer speaks of an account on record, and this buyer has been given none.
_NOT_FOR_CLIENTS = {"payment_method": "Once you have ordered, I will say how to pay."}


class Bargaining:
    """`keep` stores the conversation. `said` gathers what leads up to how things stand."""

    def __init__(
        self,
        conversation: Conversation,
        stand_in: StandIn,
        keep: Callable[[], None],
        said: list[str],
    ) -> None:
        self._conversation = conversation
        self._stand_in = stand_in
        self._keep = keep
        self._said = said
        self.session = stand_in.session(conversation.session_id)
        self.waits_for = ""
        self._has_news = False

    @property
    def is_live(self) -> bool:
        return self.session.state not in (COMMITTED, ENDED)

    @property
    def ask(self) -> Terms:
        return self._last(SUPPLIER) or self.session.opening.list_terms

    async def take(self, words: str, asked: Question) -> None:
        """Act on words that leave the item and the quantity as they are."""
        answer = wording.answer_to(words, self.ask, self.session.opening.currency)
        was_firm = self.session.state is FIRM
        if answer in _YESES and was_firm:
            is_clear = asked == "yes" and answer is not Answer.PRAISE
            if is_clear or (answer is Answer.CONFIRM and asked in ("yes", "confirm")):
                await self._place_order()
        elif answer in _YESES:
            await self._accept()
        elif answer is Answer.CANCEL:
            await self.leave()
        elif answer is Answer.NO:
            await self._bid(None)
        else:
            await self._read(words)
        if was_firm and self.session.state is FIRM and not self.waits_for:
            self._said.append(replies.SAY_CONFIRM)

    async def take_bid(self, words: str) -> None:
        """Act on words that came with the order. They can accept nothing: no price was shown."""
        reading = self._reading(words)
        self._conversation.has_remarks |= bool(reading.remarks)
        has_price = any(map(str.isdigit, words)) and (reading.unit_price_minor or reading.question)
        if has_price or reading.outside:
            await self._follow(reading)

    async def leave(self) -> None:
        await self._send(WALK_AWAY, None)

    async def send_again(self) -> None:
        """Carry on with an act that had to wait, or that a crash cut short."""
        conversation = self._conversation
        assert conversation.unanswered is not None
        act, self.waits_for = conversation.unanswered, ""
        try:
            await self._stand_in.responder.send(conversation.session_id, act)
        except PeerError as error:
            if error.code in (PENDING, UNAVAILABLE):
                self.waits_for = replies.WAITS_FOR[error.code]
            else:
                conversation.unanswered = None
                self._keep()
                raise
        self.session = session = self._stand_in.session(conversation.session_id)
        if not self.waits_for:
            conversation.unanswered, self._has_news = None, True
            if self.is_live and len(session.acts) > act.sequence:
                self._said.append(replies.answer_to_bid(session))

    def how_it_stands(self) -> str:
        """For a session that is no deal. A firm offer is stated whole, to be confirmed."""
        session, conversation = self.session, self._conversation
        if self.waits_for:
            return replies.WAITING.format(self.waits_for)
        if session.state is ENDED:
            ending = replies.LEFT if session.acts[-1].sender is BUYER else replies.WE_LEFT
            return f"{ending} {replies.BEGIN_AGAIN}"
        if session.state is not FIRM:
            return replies.offer(session, self.ask)
        # After anything else was said, an "ok" may only mean that it was heard.
        conversation.asked = "yes" if self._has_news and not conversation.has_remarks else "confirm"
        return replies.firm_offer(session, session.acts[-1], self._stand_in.clock())

    async def _read(self, words: str) -> None:
        session = self.session
        stands = self._last(SUPPLIER)
        found = list(answered(words, session.opening, stands, SUPPLIER, session.round or None))
        self._said += [_NOT_FOR_CLIENTS.get(asked.topic, answer) for asked, answer in found]
        for asked, _ in reversed(found):
            words = words[: asked.start] + words[asked.end :]
        reading = self._reading(words)
        is_move = reading.intent is not Intent.NONE or reading.question or reading.outside
        if is_move:
            await self._follow(reading)
        elif any(map(str.isalnum, words)) and not wording.asks_how_it_stands(words):
            self._conversation.has_remarks |= bool(reading.remarks)
            self._said.append(replies.NOT_UNDERSTOOD)

    def _reading(self, words: str) -> Reading:
        opening = self.session.opening
        context = Context(
            side=BUYER,
            item="goods",
            currency=opening.currency,
            quantity=opening.list_terms.quantity,
            mine=self._last(BUYER),
            theirs=self.ask,
            list_terms=opening.list_terms,
        )
        bid = wording.without_own_approval(words)
        self._conversation.has_remarks |= bid != words
        return coded.read(bid, context)

    async def _follow(self, reading: Reading) -> None:
        self._conversation.has_remarks |= bool(
            reading.remarks or reading.outside or reading.question
        )
        if reading.intent is Intent.LEAVE:
            await self.leave()
        elif reading.intent in (Intent.HUMAN, Intent.WHY):
            is_why = reading.intent is Intent.WHY
            self._said.append(replies.NO_REASONS if is_why else replies.NOBODY)
        elif reading.outside or reading.question:
            self._said.append(reading.question or replies.NO_CONDITIONS)
        else:
            self._said += [replies.UNREAD] * bool(reading.remarks)
            if reading.intent is Intent.ACCEPT:
                await self._accept()
            else:
                await self._bid(reading.unit_price_minor)

    async def _bid(self, price_minor: Price | None) -> None:
        """With no price it holds to its last. A figure over the ask is a slip, and is not bid."""
        mine, ask = self._last(BUYER), self.ask
        terms = ask.at_price(price_minor) if price_minor else mine
        if terms == ask and price_minor:
            await self._accept()
        elif self.session.state is FIRM:
            self._said.append(replies.NO_MORE_ROUNDS)
        elif terms is None:
            self._said.append(replies.NO_BID_YET)
        elif terms.unit_price_minor > ask.unit_price_minor:
            self._said.append(replies.OVER_THE_ASK)
        else:
            await self._send(OFFER if mine is None else HOLD if terms == mine else COUNTER, terms)

    async def _accept(self) -> None:
        """Ask for a firm offer, which binds the client to nothing."""
        if self.session.state is not FIRM:
            await self._send(OFFER if self.session.state is NEW else ACCEPT, self.ask)

    async def _place_order(self) -> None:
        """The rulebook lets a lapsed offer be renewed only on the very terms that were shown."""
        if self._stand_in.clock() > self.session.acts[-1].expires_at:
            await self._send(HOLD, self.ask)
        session = self.session
        if session.state is FIRM and self._stand_in.clock() <= session.acts[-1].expires_at:
            await self._send(ACCEPT, None)

    async def _send(self, move: Move, terms: Terms | None) -> None:
        self._conversation.unanswered = self._stand_in.sign(self.session, move, terms)
        self._keep()
        await self.send_again()

    def _last(self, side: Side) -> Terms | None:
        acts = reversed(self.session.acts)
        return next((act.terms for act in acts if act.sender is side and act.terms), None)
