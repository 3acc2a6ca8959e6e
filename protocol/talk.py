"""A conversation in plain words with an agent that signs nothing, whatever carries it."""

from typing import Protocol

from msgspec import Struct


class Thread(Struct, frozen=True, omit_defaults=True):
    """The agent's own names for the conversation, and for a task that waits for our answer."""

    context_id: str = ""
    task_id: str = ""


class Answer(Struct, frozen=True):
    """`is_refusal` means that the agent turned the matter down, whatever its words say."""

    text: str
    thread: Thread
    is_refusal: bool = False


class Talker(Protocol):
    """Every call raises `PeerError` when it fails."""

    async def reach(self) -> None:
        """Make sure that the agent is there, and say nothing to it."""

    async def say(self, text: str, thread: Thread, message_id: str, once: bool = False) -> Answer:
        """With `once`, a message that may have been lost is not sent again."""
