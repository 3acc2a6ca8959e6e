"""An owner's signed word that a record is published or withdrawn."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from directory.content import CID_PATTERN, Record, cid
from directory.errors import DirectoryError
from directory.listing import Listing
from directory.supplier_record import listings_of
from protocol.errors import PeerError
from protocol.signing import Identity, check_signature, hash_json, public_key

MICROSECONDS = 10**6

Action = Literal["directory.publish", "directory.withdraw"]
Cid = Annotated[str, Meta(max_length=59, pattern=CID_PATTERN)]
UnixMicroseconds = Annotated[int, Meta(ge=0, lt=2**53)]


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is signed. Of an owner's claims about a record, the last issued stands."""

    action: Action
    cid: Cid
    owner: Annotated[str, Meta(max_length=128)]
    issued_at_us: UnixMicroseconds
    expires_at_us: UnixMicroseconds


class RecordProof(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A claim, and a compact JWS of its hash by the owner's did:key."""

    claim: Claim
    signature: Annotated[str, Meta(max_length=1024)]


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A record, with the proof that its owner published it."""

    record: Record
    proof: RecordProof


def issue(action: Action, cid: str, identity: Identity, now_us: int, seconds: int) -> RecordProof:
    """The proof of a claim that is made now, and lasts for `seconds`."""
    claim = Claim(action, cid, identity.did, now_us, now_us + seconds * MICROSECONDS)
    return RecordProof(claim, identity.sign(_digest(claim)))


def check_proof(proof: RecordProof, action: Action, record_cid: str) -> None:
    """Raise `DirectoryError` unless the owner signed this action on this record."""
    claim = proof.claim
    if (claim.action, claim.cid) != (action, record_cid):
        raise DirectoryError(
            "bad_signature", f"The claim must be to {action} the CID {record_cid}."
        )
    try:
        check_signature(proof.signature, _digest(claim), public_key(claim.owner))
    except PeerError as error:
        raise DirectoryError("bad_signature", str(error)) from error


def verified_listings(entry: Entry) -> list[Listing]:
    """The entry's listings, once its record, CID, signature and owner all check out."""
    listings = listings_of(entry.record)
    check_proof(entry.proof, "directory.publish", cid(entry.record))
    if listings and listings[0].did != entry.proof.claim.owner:
        raise DirectoryError(
            "not_owner", "A supplier's record must be signed by the DID that it names."
        )
    return listings


def _digest(claim: Claim) -> str:
    return hash_json(msgspec.to_builtins(claim))
