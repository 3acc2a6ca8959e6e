"""Puts a plain initiator's messages to the supplier as the rulebook's acts, and signs the replies.

Two logs are kept: the plain messages, and the supplier's journal. Each relayed act has an id made
from the message behind it, so any step can be done again after a crash, and gets its first reply.
A deal is made in the journal first, and its closing message is copied from there.
"""

from collections.abc import Callable, Mapping
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from protocol import a2cn
from protocol.a2cn import Message, in_use, timestamp
from protocol.acts import Act, Reference
from protocol.errors import PeerError
from protocol.record import derive_record
from protocol.relay import closing_of, relayed
from protocol.rulebook import (
    ACCEPT,
    BUYER,
    CONFIRMING,
    COUNTER,
    ENDED,
    FIRM,
    HOLD,
    OFFER,
    WALK_AWAY,
    Move,
)
from protocol.session import Session
from protocol.signing import Identity, hash_json
from protocol.terms import Enquiry, Party, Terms
from protocol.text import clean
from protocol.transports.messages import Responder
from protocol.transports.rest.bodies import TEXT_FIELD
from protocol.transports.rest.plain import terms as plain_terms
from protocol.transports.rest.plain.session import Entry, Init, PlainSession
from protocol.transports.rest.plain.store import SessionStore

# One more than a buyer's own enquiry may have, so that it can open no plain session's sale itself.
_ENQUIRY_ID_LENGTH = 201
_NOT_AS_ASKED = "We cannot sign your terms as they stand. Only those in this counteroffer apply."


class Seller(Struct, frozen=True):
    """The supplier, as the interpreter reaches it. `items` has its goods by `name_key`.

    `identity` is its `did:key`, and `web` the same key as a `did:web`.
    """

    name: str
    url: str
    identity: Identity
    web: Identity
    items: Mapping[str, str]
    responder: Responder
    find: Callable[[str], Session]
    session_id: Callable[[Enquiry], str]
    clock: Callable[[], int]

    def identity_in(self, session: PlainSession) -> Identity:
        return (
            self.web if session.charter.heading.responder["did"] == self.web.did else self.identity
        )


def blank_enquiry(init: Init, max_rounds: int) -> Enquiry:
    """An enquiry that lacks its goods, which only the first offer names."""
    initiator = init.initiator
    buyer = Party(clean(initiator.organization_name) or initiator.did, initiator.did)
    id = hash_json(init.message_id).ljust(_ENQUIRY_ID_LENGTH, ".")
    return Enquiry(id, buyer, (), init.session_params.currency, (max_rounds + 1) // 2)


class Interpreter:
    """For one session, and one caller at a time."""

    def __init__(self, session: PlainSession, seller: Seller, store: SessionStore) -> None:
        self._session = session
        self._seller = seller
        self._store = store
        self._now = seller.clock

    async def take(self, message: Message) -> None:
        """Keep the initiator's message, or raise `PeerError`. An offer is answered by `advance`."""
        session = self._session
        session.check(message, self._now())
        if message["message_type"] == "acceptance":
            await self._take_acceptance(message)
            return
        if message["message_type"] == "offer":
            blank = blank_enquiry(session.charter.init, session.max_rounds)
            goods = (message["terms"], session.parameters.subject, self._seller.items)
            await self._seller.responder.open(plain_terms.read_order(blank, *goods))
        self._keep(message)

    async def advance(self) -> None:
        """Do what is due. It raises the supplier's `PeerError` while a person has yet to answer."""
        session = self._session
        await self.recover()
        if session.awaits_reply() and session.is_open(self._now()):
            await self._answer(session.messages[-1])
        if session.offers and not session.is_open(self._now()):
            sale = self._sale()
            if sale.state is not ENDED and session.state(self._now()) != "COMPLETED":
                await self._relay("end", WALK_AWAY)

    async def recover(self) -> None:
        """Finish what a crash left of an acceptance: half a step, or a deal in the journal."""
        session = self._session
        # Judged at no time, since a deal stands though the session has since run out of time.
        if session.offers and session.is_open(0):
            sale = self._sale()
            if sale.state is CONFIRMING and sale.acts[-1].move is ACCEPT:
                await self._seller.responder.send(session.id, sale.acts[-1])
            for act in sale.acts:
                if closing_of(act) is not None:
                    await self._close(act)

    async def _answer(self, offer: Message) -> None:
        session, sale = self._session, self._sale()
        reading = plain_terms.read_offer(
            sale.opening, offer["terms"], session.parameters.subject, self._seller.items
        )
        step, words = f"offer {len(session.entries)}", offer.get(TEXT_FIELD)
        move, terms = _move_for(sale, reading.terms)
        reply = await self._relay(step, move, terms, words if isinstance(words, str) else "")
        if not session.is_open(self._now()):
            return
        if reply is None or reply.terms is None:
            self._withdraw()
        elif (
            reply.firm
            and reading == plain_terms.Reading(reply.terms, True)
            and session.may_bind(offer, self._now())
        ):
            named = {"accepted_offer_id": offer["message_id"]}
            named["accepted_protocol_act_hash"] = offer["protocol_act_hash"]
            await self._commit(self._signed("acceptance", named, self._now()))
        elif len(session.offers) < session.max_rounds:
            self._counter(reply, reply.terms, _words_for(reply, reading))
        else:
            named = {"rejected_offer_id": offer["message_id"], "reason_code": "NO_REASON_GIVEN"}
            self._keep(self._signed("rejection", named, self._now()))

    def _counter(self, reply: Act, terms: Terms, words: str) -> None:
        """It is dated when its stock was reserved, so that it cannot outlive the reservation."""
        parameters = self._session.parameters
        fields = {
            "expires_at": timestamp(reply.at + parameters.round_timeout_seconds),
            "terms": plain_terms.write_terms(self._sale().opening, terms, parameters.basis),
        }
        self._keep(self._signed("counteroffer", fields, reply.at) | in_use({TEXT_FIELD: words}))

    async def _take_acceptance(self, acceptance: Message) -> None:
        # From here a crash may leave a deal in the journal alone.
        self._store.schedule(self._session.id, self._now())
        if (sale := self._sale()).state not in (FIRM, ENDED):
            await self._relay(f"confirm {len(self._session.entries)}", ACCEPT, sale.acts[-1].terms)
        if self._sale().state is FIRM:
            await self._commit(acceptance)
        else:
            self._withdraw()
        if self._session.messages[-1] != acceptance:
            raise PeerError("session_over")

    async def _commit(self, acceptance: Message) -> None:
        session = self._session
        record = derive_record(session.charter.heading, [*session.messages, acceptance])
        sold = self._sale().acts[-1].terms
        # A backup may catch the two logs at different rounds.
        if sold is None or sold.total_minor != record["agreed_terms"]["total_value"]:
            self._withdraw()
            return
        await self._close(
            self._act("close", ACCEPT, closing={"message": acceptance, "record": record})
        )

    async def _close(self, act: Act) -> None:
        """The supplier withdraws only if the goods are gone."""
        closing = closing_of(act)
        if await self._seller.responder.send(self._session.id, act) is None and closing:
            self._keep(closing["message"])
        else:
            self._withdraw()

    def _withdraw(self) -> None:
        self._keep(self._signed("withdrawal", {"reason_code": a2cn.WITHDRAWAL_REASON}, self._now()))

    def _keep(self, message: Message) -> None:
        self._store.append(self._session, Entry(message, self._now()), self._now())

    def _sale(self) -> Session:
        return self._seller.find(self._session.id)

    async def _relay(
        self, step: str, move: Move, terms: Terms | None = None, text: str = ""
    ) -> Act | None:
        return await self._seller.responder.send(
            self._session.id, self._act(step, move, terms, text)
        )

    def _act(
        self,
        step: str,
        move: Move,
        terms: Terms | None = None,
        text: str = "",
        closing: Message | None = None,
    ) -> Act:
        """The act that the journal has for this step, or else a new one."""
        sale = self._sale()
        if known := [act for act in sale.acts if act.reference.id == step]:
            return known[0]
        act = replace(sale.compose(move, terms, self._now(), text), sender=BUYER, firm=False)
        return relayed(sale.opening, act, step, self._seller.identity, closing)

    def _signed(self, kind: str, fields: Message, at: int) -> Message:
        session, identity = self._session, self._seller.identity_in(self._session)
        offers = session.offers
        content = fields | {
            "protocol_version": a2cn.PROTOCOL_VERSION,
            "session_id": session.id,
            "round_number": len(offers) + (kind == "counteroffer"),
            "sequence_number": len(session.entries) + 1,
            "message_type": kind,
            "sender_did": identity.did,
            "timestamp": timestamp(at),
        }
        reference = Reference(str(uuid4()), hash_json(content))
        theirs = [one for one in offers if one["sender_did"] != identity.did]
        signature, reply_to = identity.sign(reference.digest), theirs[-1]["message_id"]
        return a2cn.write_act(content, reference, signature, reply_to, identity.key_id)


def _words_for(reply: Act, reading: plain_terms.Reading) -> str:
    """The negotiator saw only what was read, so it must not be heard to agree to the rest."""
    if reading.is_whole:
        return reply.text
    return _NOT_AS_ASKED if reply.move is ACCEPT else f"{reply.text} {_NOT_AS_ASKED}".lstrip()


def _move_for(sale: Session, terms: Terms) -> tuple[Move, Terms | None]:
    """Once the supplier has named its last terms, a further offer only asks it to renew them."""
    acts = sale.acts
    if sale.state is FIRM:
        return HOLD, acts[-1].terms
    if not acts:
        return OFFER, terms
    return HOLD if len(acts) > 1 and acts[-2].terms == terms else COUNTER, terms
