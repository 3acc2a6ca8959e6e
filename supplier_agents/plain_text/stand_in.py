"""The buyer that signs for a client. It is served as any other is, and knows no more."""

from collections.abc import Callable
from uuid import uuid4

from msgspec import Struct

from protocol.acts import Act
from protocol.fulfilment import Report, write_report
from protocol.notary import SigningNotary
from protocol.rulebook import BUYER, Move
from protocol.session import Session
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party, Terms
from protocol.transports.messages import Responder

ROUNDS = 10


class StandIn(Struct, frozen=True):
    """`find` gives a session as both parties saw it."""

    identity: Identity
    responder: Responder
    find: Callable[[str], Session]
    clock: Callable[[], int]

    async def open(self, line: Line, currency: str, destination: str) -> str:
        """The new session's id. Raises `PeerError` if the supplier turns the enquiry down."""
        did = self.identity.did
        buyer = Party(f"Unsigned buyer {did[-6:]}", did)
        enquiry = Enquiry(str(uuid4()), buyer, (line,), currency, ROUNDS, destination)
        return str((await self.responder.open(enquiry))["session_id"])

    def session(self, session_id: str) -> Session:
        theirs = self.find(session_id)
        session = Session(theirs.opening, BUYER)
        for act in theirs.acts:
            session.apply(act)
        return session

    def sign(self, session: Session, move: Move, terms: Terms | None) -> Act:
        """The client's own words never go with it, so no negotiator or model reads them."""
        return SigningNotary(self.identity).sign(
            session, session.compose(move, terms, self.clock())
        )

    async def cancel(self, session_id: str) -> None:
        report = Report(session_id, self.clock(), closed="Its buyer cancelled it, in plain text.")
        await self.responder.report(write_report(report), self.identity.did)
