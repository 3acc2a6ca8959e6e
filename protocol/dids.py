"""Find a party's key offline: in the DID itself, or in a DID document that the user supplies."""

from collections.abc import Mapping
from typing import Any

from joserfc.errors import JoseError
from joserfc.jwk import ECKey, OKPKey

from protocol.errors import InputError, PeerError
from protocol.signing import PublicKey, public_key


def find_key(documents: Mapping[str, Any], did: str, method_id: str) -> PublicKey:
    """A `did:key` is its own key, whatever a document says."""
    if did.startswith("did:key:"):
        return public_key(did)
    if did not in documents:
        raise InputError(
            f"The key of {did:.200} is not known, and nothing is fetched. "
            "Pass --dids FILE, where FILE maps each DID to its document."
        )
    try:
        method = _signing_method(documents[did], did, method_id)
        if "publicKeyMultibase" in method:
            return public_key(f"did:key:{method['publicKeyMultibase']}")
        jwk = method["publicKeyJwk"]
        return OKPKey.import_key(jwk) if jwk["kty"] == "OKP" else ECKey.import_key(jwk)
    except (KeyError, TypeError, ValueError, AttributeError, JoseError) as error:
        raise InputError(
            f"The document of {did:.200} holds no usable P-256 or Ed25519 key: check {error}."
        ) from error


def _signing_method(document: Any, did: str, method_id: str) -> Any:
    """A document that lists its assertion methods lets no other key sign."""
    listed = document.get("verificationMethod", [])
    by_id = {_in_full(did, method["id"]): method for method in listed}
    for entry in document.get("assertionMethod", listed):
        method = by_id.get(_in_full(did, entry)) if isinstance(entry, str) else entry
        if method is not None and _in_full(did, method["id"]) == method_id:
            return method
    raise PeerError("bad_signature", f"{method_id!s:.200} is not a key that signs for {did:.200}.")


def _in_full(did: str, url: str) -> str:
    return did + url if url.startswith("#") else url
