"""What is kept of a conversation, beside its sessions in the supplier's journal."""

from typing import Literal, Protocol

from msgspec import Struct

from protocol.acts import Act

Question = Literal["", "item", "quantity", "destination", "yes", "confirm"]
"""What the last reply asked. With the last two it stated all the terms of a firm offer, which a
plain yes will take, or only the word "confirm"."""


class Conversation(Struct, omit_defaults=True):
    session_id: str = ""
    sessions: int = 0
    begun_at: int = 0
    earlier_sale: str = ""
    """The session of its last order, once it has opened another."""
    asked: Question = ""
    items: tuple[str, ...] = ()
    """The first few that the client may want, while no session is open for it yet."""
    further_items: int = 0
    named: tuple[str, ...] = ()
    """The words that those were found by, which the next message may add to."""
    quantity: int = 0
    destination: str = ""
    bid: str = ""
    """Words with a price, which wait until the order is known."""
    has_remarks: bool = False
    """Whether the client has said something of this session that no term holds."""
    unanswered: Act | None = None
    """Kept before it is sent, and sent again until it is answered."""
    heard: list[str] = []
    """A digest of each message, oldest first."""
    reply: str = ""
    """To the last of those."""


class Conversations(Protocol):
    """Each is kept under the DID of its stand-in."""

    def get(self, did: str) -> Conversation | None: ...

    def put(self, did: str, conversation: Conversation) -> None: ...
