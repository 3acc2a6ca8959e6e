"""A supplier's conversations in words: whose a message is, and whether it was heard before."""

import asyncio
import hmac
import secrets
from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

from msgspec import Struct

from negotiation.people.screening import Refused, screen
from protocol.signing import Identity, hash_bytes
from supplier_agents.plain_text import replies, wording
from supplier_agents.plain_text.conversation import Conversation, Conversations
from supplier_agents.plain_text.stand_in import StandIn
from supplier_agents.plain_text.turn import Storefront, Turn

MAX_MESSAGES = 500

# A client's own id that is shorter than a UUID may well be another client's too.
_UNIQUE_CHARACTERS = 32
_GUESSABLE_CHARACTERS = 16
_DIGEST_CHARACTERS = 12
# Any later, the same id and words are more likely another client's, copied from one example.
_RETRY_SECONDS = 120

# By the stand-in's DID, so that a conversation takes turns whichever binding brings its messages.
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Interpreter(Struct, frozen=True):
    """Each conversation's key follows from its context id and the `secret`."""

    front: Storefront
    conversations: Conversations
    secret: bytes
    stand_in: Callable[[Identity], StandIn]

    async def talk(self, context_id: str, message_id: str, text: str) -> tuple[str, str]:
        """The context id, which is a new one if none was given, and the reply."""
        message = _bytes(f"{len(message_id)} {message_id} {text}")
        note = "" if context_id else replies.KEEP_CONTEXT
        context_id = context_id or self._new_context(message_id, message)
        identity = self._identity(context_id)
        async with _turns.setdefault(identity.did, asyncio.Lock()):
            conversation = self.conversations.get(identity.did) or Conversation()
            if not conversation.heard and len(context_id) < _GUESSABLE_CHARACTERS:
                note = replies.SHORT_CONTEXT
            digest = hash_bytes(message)[:_DIGEST_CHARACTERS]
            reply = await self._answer(identity, conversation, digest, text)
        return context_id, f"{reply} {note}".strip()

    def _identity(self, context_id: str) -> Identity:
        return Identity.derive(self.secret, f"stand-in {hash_bytes(_bytes(context_id))}")

    def _new_context(self, message_id: str, message: bytes) -> str:
        """A first message that is sent again joins its conversation, if that has just begun."""
        if len(message_id) >= _UNIQUE_CHARACTERS:
            context_id = hmac.digest(self.secret, b"context " + message, "sha256")[:16].hex()
            identity = self._identity(context_id)
            begun, now = self.conversations.get(identity.did), self.stand_in(identity).clock()
            if begun is None or (len(begun.heard) <= 1 and now - begun.begun_at <= _RETRY_SECONDS):
                return context_id
        return secrets.token_hex(16)

    async def _answer(
        self, identity: Identity, conversation: Conversation, digest: str, text: str
    ) -> str:
        heard, waits = conversation.heard, conversation.unanswered is not None
        if heard[-1:] == [digest] and conversation.reply and not waits:
            return conversation.reply
        if digest in heard[:-1] and not waits:
            return f"{replies.REPEATED} {conversation.reply}"
        if len(heard) >= MAX_MESSAGES:
            return replies.TOO_MANY
        if problem := _problem(text):
            # These words may have held a condition, so what follows them is no plain yes.
            conversation.has_remarks = True
        is_new = digest not in heard
        # Asking for news does no harm however often it is repeated, so it uses up no message.
        if is_new and not (waits and wording.bare(text) == "status"):
            heard.append(digest)
        conversation.reply = ""
        stand_in = self.stand_in(identity)
        conversation.begun_at = conversation.begun_at or stand_in.clock()
        keep = partial(self.conversations.put, identity.did, conversation)
        turn = Turn(self.front, conversation, stand_in, keep)
        reply = await turn.answer(text if is_new and not problem else "")
        conversation.reply = f"{problem} {reply}".strip()
        keep()
        return conversation.reply


def _problem(text: str) -> str:
    """Why the message is not read, if it is not."""
    try:
        screen(text)
    except Refused:
        return replies.NOT_READ
    return ""


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
