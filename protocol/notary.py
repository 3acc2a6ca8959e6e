"""Who vouches for acts and records: real signatures, or nothing where no one can forge."""

from typing import Protocol
from uuid import uuid4

from msgspec import msgpack
from msgspec.structs import replace

from protocol import a2cn
from protocol.acts import Act, Proof, Reference
from protocol.errors import PeerError
from protocol.record import Record, record_of, verify_record
from protocol.relay import check_relayed, is_relayed
from protocol.session import Session
from protocol.signing import Identity, check_signature, hash_bytes, hash_json, public_key


class Notary(Protocol):
    did: str

    def sign(self, session: Session, act: Act) -> Act: ...

    def verify(self, session: Session, act: Act) -> None:
        """Raise `PeerError` unless the other party vouches for this act, in this session."""

    def record(self, session: Session) -> Record:
        """The record of a committed session, from this side's own acts alone."""

    def verify_record(self, record: Record) -> None: ...


class SigningNotary:
    def __init__(self, identity: Identity) -> None:
        self.did = identity.did
        self._identity = identity

    def sign(self, session: Session, act: Act) -> Act:
        content = a2cn.signed_content(session.opening, act)
        reference = Reference(str(uuid4()), hash_json(content))
        reply_to = session.acts[-1].reference.id if session.acts else ""
        signature = self._identity.sign(reference.digest)
        message = a2cn.write_act(content, reference, signature, reply_to)
        return a2cn.as_kept(replace(act, proof=Proof(reference, message)), session.opening)

    def verify(self, session: Session, act: Act) -> None:
        if act.proof is None:
            raise PeerError("bad_signature", "The message is not signed.")
        # A session's first act settles whether the buyer speaks for itself in it.
        if is_relayed(session.acts[0] if session.acts else act):
            check_relayed(session.opening, act)
            return
        message, digest = a2cn.message_of(act), act.proof.reference.digest
        if message is not act.proof.message:
            # The act came in memory, and its lines were put back from terms that are unproven.
            digest = a2cn.digest_of(message)
        expected = a2cn.signed_content(session.opening, act)
        check_signature(a2cn.signature_of(message), digest, public_key(expected["sender_did"]))
        # What was signed must be exactly what we typed: this session, this item and payee, a total
        # that adds up, and no clause that we did not read.
        for field in ("session_id", "sender_did", "message_type", "round_number", "terms"):
            if message.get(field) != expected.get(field):
                raise PeerError("invalid_terms", f"The signed `{field}` does not fit the session.")
        # The record states this version for each act, so one signed under another would void it.
        if message.get("protocol_version", a2cn.PROTOCOL_VERSION) != a2cn.PROTOCOL_VERSION:
            raise PeerError("wrong_version", "The message is signed for another version of A2CN.")
        if act.terms is not None and message.get("protocol_act_hash") != digest:
            raise PeerError("bad_signature", "protocol_act_hash does not match the offer.")

    def record(self, session: Session) -> Record:
        return record_of(session.opening, session.acts)

    def verify_record(self, record: Record) -> None:
        verify_record(record)


class TrustingNotary:
    """For parties in one process, in bulk. It signs nothing, but each side still has a record."""

    def __init__(self, did: str) -> None:
        self.did = did

    def sign(self, session: Session, act: Act) -> Act:
        return act

    def verify(self, session: Session, act: Act) -> None:
        return

    def record(self, session: Session) -> Record:
        opening, history = session.opening, [act.terms for act in session.acts if act.terms]
        return {
            "session_id": opening.session_id,
            "agreed_terms": a2cn.write_terms(opening, history[-1]),
            "record_hash": hash_bytes(msgpack.encode((opening, history))),
        }

    def verify_record(self, record: Record) -> None:
        return
