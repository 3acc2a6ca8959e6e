"""How a transfer is known on the chain, with no help from any store: by a nonce and a memo."""

import re
from hashlib import sha256

import msgspec

from settlement.rails.rail import Transfer

_MARK = b"higgle".ljust(16, b"\0")
# JSON has no zero byte, so the mark cannot come again inside a memo.
_MEMO_MARK = b"\0higgle"
_REFERENCE = re.compile(r"auth_([0-9a-f]{32})_([0-9]{1,15})_[0-9a-f]{8}")


def nonce_of(transfer: Transfer) -> bytes:
    """It follows from the key alone, so copies that differ over the amount still pay once."""
    return _MARK + sha256(transfer.key.encode()).digest()[:16]


def is_ours(nonce: bytes) -> bool:
    """A wallet may sign for other programs too."""
    return nonce.startswith(_MARK)


def reference_of(transfer: Transfer) -> str:
    """The nonce, the amount, and a check on the rest. An unpaid request is kept nowhere else."""
    check = sha256(memo_of(transfer)).hexdigest()[:8]
    return f"auth_{nonce_of(transfer)[len(_MARK) :].hex()}_{transfer.amount_minor}_{check}"


def read_reference(reference: str) -> tuple[bytes, int] | None:
    """Its nonce and its amount, or None if it is not a wallet's."""
    match = _REFERENCE.fullmatch(reference)
    return (_MARK + bytes.fromhex(match[1]), int(match[2])) if match else None


def memo_of(transfer: Transfer) -> bytes:
    """It ends the transaction's data. Memos and references last, so never change this."""
    t = transfer
    fields = (
        t.key,
        t.deal_id,
        t.part,
        t.parts,
        t.amount_minor,
        t.payee,
        t.record_hash,
        t.ledger_id,
    )
    return _MEMO_MARK + msgspec.json.encode(fields)


def read_memo(data: bytes) -> Transfer | None:
    shape = tuple[str, str, int, int, int, str, str, str]
    try:
        return Transfer(*msgspec.json.decode(data.rpartition(_MEMO_MARK)[2], type=shape))
    except (ValueError, msgspec.DecodeError):
        return None
