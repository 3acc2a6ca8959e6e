"""Ask a supplier for a price as a purchase would, and then withdraw. Nothing is kept."""

from contextlib import suppress
from uuid import uuid4

from msgspec import Struct

from buyer_agent.plain import wording
from buyer_agent.plain.interpreter import Interpreter
from directory.listing import Listing
from higgle.operations.peers.findings import Quote, short
from higgle.store.database import wall_clock
from higgle.world.plain import secret_of
from higgle.world.remote import remote_channels
from higgle.world.remote_directory import host_policy
from higgle.world.world import World
from negotiation.text.voices import Persona
from protocol.errors import PeerError
from protocol.money import to_decimal
from protocol.notary import SigningNotary
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY
from protocol.session import Session
from protocol.signing import Identity
from protocol.talk import Answer, Thread
from protocol.terms import Enquiry, Line, Opening, Party, answers
from protocol.transports.a2a.plain_client import PlainAgent
from scenarios.schema import Remote

_BUYER = "a prospective buyer"
_ROUNDS = 1


class _Overheard(Struct):
    """A plain agent, and the last thing that it said."""

    agent: PlainAgent
    last: Answer | None = None

    async def reach(self) -> None:
        await self.agent.reach()

    async def say(self, text: str, thread: Thread, message_id: str, once: bool = False) -> Answer:
        self.last = None
        self.last = await self.agent.say(text, thread, message_id, once)
        return self.last


async def enquire(remote: Remote, listing: Listing, quantity: int) -> Quote:
    """Raises `PeerError`. The buyer's key is made for this enquiry alone."""
    buyer, lines = Identity.generate(), (Line(listing.item, quantity),)
    enquiry = Enquiry(str(uuid4()), Party(_BUYER, buyer.did), lines, listing.currency, _ROUNDS)
    if listing.is_plain:
        opening, said = await _in_words(remote, listing, enquiry)
    else:
        opening, said = await _signed(remote, listing, enquiry, buyer), ""
    terms, currency = opening.list_terms, listing.currency
    unit_price, total = [
        to_decimal(n, currency) for n in (terms.unit_price_minor, terms.total_minor)
    ]
    name, item = short(listing.supplier), short(listing.item)
    return Quote(name, item, quantity, unit_price, total, currency, short(said))


async def _in_words(remote: Remote, listing: Listing, enquiry: Enquiry) -> tuple[Opening, str]:
    (peer,) = remote.peers
    agent = PlainAgent(peer.url, secret_of(peer), host_policy(remote), remote.timeout_seconds)
    talker, runtime = _Overheard(agent), World().runtime(SUPPLIER, listing.supplier, Persona())
    try:
        opening = await Interpreter(talker, listing, runtime).open(enquiry)
        return opening, talker.last.text if talker.last else ""
    finally:
        # One that failed to answer is not kept waiting for with a goodbye.
        if talker.last is not None:
            with suppress(PeerError):
                await agent.say(wording.GOODBYE, talker.last.thread, str(uuid4()))


async def _signed(remote: Remote, listing: Listing, enquiry: Enquiry, buyer: Identity) -> Opening:
    async with remote_channels(remote, buyer, "a2a") as channel_to:
        channel = channel_to(listing.did, listing.url, None)
        opening = await channel.open(enquiry)
        session = Session(opening, BUYER)
        leaving = session.compose(WALK_AWAY, None, wall_clock(), wording.GOODBYE)
        with suppress(PeerError):
            await channel.send(opening.session_id, SigningNotary(buyer).sign(session, leaving))
    if (opening.supplier, opening.payee) != (Party(listing.supplier, listing.did), listing.payee):
        raise PeerError(
            "wrong_identity", "Its answer has another name, key or payee than its record."
        )
    if not answers(opening.list_terms, enquiry):
        raise PeerError("invalid_terms", "Its answer is about another order.")
    return opening
