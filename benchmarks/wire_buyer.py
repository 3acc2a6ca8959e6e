"""A buyer of single negotiations, with no award or payment, for the other wire benchmarks."""

from uuid import uuid4

import httpx

from higgle.store.database import wall_clock
from negotiation.journal import Journal
from negotiation.seat import Choice, Runtime, Seat, Stance
from negotiation.view import Negotiator
from protocol.notary import SigningNotary
from protocol.rulebook import ACCEPT, BUYER, State
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.a2a.client import A2AConnector
from protocol.urls import HostPolicy

ITEM = "Jeans"


class WireBuyer:
    """It never retries, so that every failure shows."""

    def __init__(self, http: httpx.AsyncClient, did: str, url: str) -> None:
        self.identity = Identity.generate()
        connector = A2AConnector(http, self.identity, HostPolicy(("127.0.0.1",)), pauses_seconds=())
        self.channel = connector.connect(did, url)

    async def open(self, rounds: int, journal: Journal) -> Seat:
        enquiry = Enquiry(
            str(uuid4()), Party("Shop", self.identity.did), (Line(ITEM, 1),), "USD", rounds
        )
        runtime = Runtime(SigningNotary(self.identity), journal, wall_clock)
        opening = await self.channel.open(enquiry)
        return Seat(opening, BUYER, Stance(7000, 10400, 10400, 0), runtime, opening.session_id)

    async def bargain(self, seat: Seat, negotiator: Negotiator) -> None:
        while seat.session.state not in (State.FIRM, State.ENDED):
            act = seat.say(seat.resolve(negotiator.decide(seat.view())))
            seat.hear(await self.channel.send(seat.session_id, act))

    async def accept(self, seat: Seat) -> bool:
        """Whether there is a deal."""
        if seat.session.state is not State.FIRM:
            return False
        return await self.channel.send(seat.session_id, seat.say(Choice(ACCEPT))) is None
