"""Acts that a supplier's own interpreter makes for a buyer who speaks plain A2CN.

The buyer signed other words, so the supplier vouches for these with its own key. A relayed
acceptance also holds the message that closed the deal, and the record that both sides derive.
"""

from msgspec.structs import replace

from protocol import a2cn
from protocol.a2cn import Message
from protocol.acts import Act, Proof, Reference
from protocol.errors import PeerError
from protocol.signing import Identity, check_signature, hash_json, public_key
from protocol.terms import Opening

_SIGNATURE = "relay_signature"
_CLOSING = "closing"


def relayed(
    opening: Opening, act: Act, id: str, supplier: Identity, closing: Message | None = None
) -> Act:
    content = a2cn.signed_content(opening, act) | {_CLOSING: closing}
    digest = hash_json(["relayed", content])
    message = content | {"message_id": id, _SIGNATURE: supplier.sign(digest)}
    return replace(act, proof=Proof(Reference(id, digest), message))


def is_relayed(act: Act) -> bool:
    return act.proof is not None and _SIGNATURE in act.proof.message


def closing_of(act: Act) -> Message | None:
    """The `message` and the `record` of a relayed acceptance."""
    return act.proof.message[_CLOSING] if act.proof and is_relayed(act) else None


def check_relayed(opening: Opening, act: Act) -> None:
    """Raise `PeerError` unless the session's supplier relayed this very act."""
    if act.proof is None or not is_relayed(act):
        raise PeerError("bad_signature", "The session is in plain A2CN, and takes no other act.")
    digest = hash_json(["relayed", a2cn.signed_content(opening, act) | {_CLOSING: closing_of(act)}])
    check_signature(act.proof.message[_SIGNATURE], digest, public_key(opening.supplier.did))
