"""Why a directory turns a request down."""

from protocol.errors import InputError, PeerError

STATUS_OF_CODE = {
    "bad_request": 400,
    "bad_signature": 401,
    "not_owner": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "stale_proof": 409,
    "too_large": 413,
    "invalid_record": 422,
    "internal_error": 500,
    "directory_full": 507,
}


class InvalidRecord(InputError):
    """A record breaks a rule of OASF, or of a supplier's record. The message says where."""


class DirectoryError(PeerError):
    """Its code is a key of `STATUS_OF_CODE`. A directory is public, so the message is sent too."""
