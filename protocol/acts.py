"""An act is one move by one party, with all that the other needs in order to check it."""

from typing import Any

from msgspec import Struct, msgpack

from protocol.rulebook import Move, Side
from protocol.signing import hash_bytes
from protocol.terms import Terms


class Reference(Struct, frozen=True, gc=False):
    """Names one act exactly."""

    id: str
    digest: str


class Proof(Struct, frozen=True):
    """An act's signed A2CN message, kept as it was sent.

    Where an offer has several lines, `terms` alone keeps them: see `a2cn.message_of`.
    """

    reference: Reference
    message: dict[str, Any]


class Act(Struct, frozen=True, gc=False):
    """An offer has `terms`, a binding acceptance has `accepts`, and a withdrawal has neither.

    `sequence` counts the session's acts from 1, so it is also an offer's version. Times are Unix
    seconds. No signature covers `text`, and no term is ever read from it.
    """

    sender: Side
    move: Move
    sequence: int
    at: int
    terms: Terms | None = None
    expires_at: int = 0
    firm: bool = False
    text: str = ""
    accepts: Reference | None = None
    proof: Proof | None = None

    @property
    def reference(self) -> Reference:
        if self.proof is not None:
            return self.proof.reference
        content = (self.sender, self.move, self.at, self.terms, self.expires_at, self.accepts)
        return Reference(str(self.sequence), hash_bytes(msgpack.encode(content)))
