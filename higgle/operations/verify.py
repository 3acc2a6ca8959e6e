"""Check signed documents offline, and say which of their fields no signature covers."""

import json
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Literal

from joserfc.errors import SecurityWarning
from msgspec import Struct
from msgspec.structs import replace

from protocol import a2cn
from protocol.a2cn import Message
from protocol.dids import find_key
from protocol.errors import InputError, PeerError
from protocol.money import to_decimal
from protocol.record import KeyFinder, Record, implied_fields, verify_record
from protocol.signing import check_signature
from scenarios.files import decode, read_bytes
from scenarios.limits import MEGABYTE

Kind = Literal["record", "run", "message", "messages"]

_MAX_BYTES = 50 * MEGABYTE


class Verification(Struct, frozen=True):
    """`unsigned` lists the fields that anyone could have changed."""

    valid: bool
    kind: Kind
    problem: str | None = None
    signers: tuple[str, ...] = ()
    terms: Any = None
    unsigned: tuple[str, ...] = ()


def verify_file(path: Path, dids: Path | None = None) -> Verification:
    document, documents = _read(path), _read(dids) if dids else {}
    if not isinstance(documents, dict):
        raise InputError(f"{dids}: it must be a JSON object that maps each DID to its document.")
    kind = _kind_of(document, path)
    try:
        # The library warns that EdDSA has a newer name. A2CN uses the old one.
        with warnings.catch_warnings(action="ignore", category=SecurityWarning):
            return _CHECKS[kind](document, partial(find_key, documents))
    except PeerError as error:
        return Verification(False, kind, str(error))
    except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        return Verification(False, kind, f"It is malformed: check {error}.")
    except RecursionError as error:
        raise InputError(f"{path}: it is nested too deeply.") from error


def _read(path: Path) -> Any:
    try:
        return json.loads(decode(read_bytes(path, _MAX_BYTES)), object_pairs_hook=_once_each)
    except ValueError as error:
        raise InputError(f"{path}: it is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: it is nested too deeply.") from error


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a repeated key, a person could read one value while we checked the other."""
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r:.100} is repeated")
    return found


def _kind_of(document: Any, path: Path) -> Kind:
    if isinstance(document, list) and document and all(map(_is_message, document)):
        return "messages"
    if isinstance(document, dict):
        if document.keys() & {"record_type", "final_offer"}:
            return "record"
        if document.keys() >= {"outcome", "record"}:
            if document["record"] is None:
                raise InputError(f"{path}: this purchase has no record, as no deal was closed.")
            return "run"
        if _is_message(document):
            return "message"
    raise InputError(
        f"{path}: it is not a transaction record, a signed offer, a list of signed messages, "
        "or the output of `higgle run --json`."
    )


def _is_message(document: Any) -> bool:
    return isinstance(document, dict) and "message_type" in document


def _check_record(record: Record, keys: KeyFinder) -> Verification:
    verify_record(record, keys)
    offer, acceptance = record["final_offer"], record["final_acceptance"]
    covered = {"record_version", "record_hash", "session_id", "agreed_terms"}
    covered |= {*implied_fields(record), "parties.initiator.did", "parties.responder.did"}
    # The acceptance signs the offer's id. Inside an act, the record's own fields replace these two.
    covered.add("final_offer.message_id")
    for name in ("final_offer", "final_acceptance"):
        covered |= {f"{name}.{field}" for field in _signed(record[name]) - {"session_id", "terms"}}
    signers = (offer["sender_did"], acceptance["sender_did"])
    unsigned = tuple(_uncovered(record, covered))
    return Verification(True, "record", None, signers, record["agreed_terms"], unsigned)


def _check_run(result: dict[str, Any], keys: KeyFinder) -> Verification:
    """The figures that a person reads at the top must be those that were signed."""
    verdict = _check_record(result["record"], keys)
    written, terms = verdict.terms, a2cn.read_terms(verdict.terms)
    amounts = {
        "total": written["total_value"],
        "unit_price": terms.unit_price_minor,
        "shipping": terms.shipping_minor,
    }
    signed = {
        field: to_decimal(amount, written["currency"]) for field, amount in amounts.items()
    } | {
        "item": terms.lines[0].item,
        "quantity": terms.quantity,
        "currency": written["currency"],
        "record_hash": result["record"]["record_hash"],
    }
    for field, value in signed.items():
        if (Decimal(result[field]) if field in amounts else result[field]) != value:
            raise PeerError("bad_record", f"Its {field} is not the record's, which is {value}.")
    lines = [
        {
            "item": one.item,
            "quantity": one.quantity,
            "unit_price": str(to_decimal(one.unit_price_minor, written["currency"])),
        }
        for one in terms.lines
    ]
    deal = {field: result.get(field) for field in ("deal_id", "supplier")}
    deal |= {"total": str(signed["total"]), "lines": lines}
    details = {"terms": terms.options, "lines": lines[1:], "deals": [deal]}
    for field, detail in details.items():
        if result.get(field, detail) != detail:
            raise PeerError("bad_record", f"Its {field} are not the record's, which are {detail}.")
    outside = [field for field in result if field not in (*signed, *details, "record")]
    if "deals" in result:
        outside += ["deals.deal_id", "deals.supplier"]
    inside = [f"record.{path}" for path in verdict.unsigned]
    return replace(verdict, kind="run", unsigned=(*outside, *inside))


def _check_message(message: Message, keys: KeyFinder) -> Verification:
    digest, sender = a2cn.digest_of(message), message["sender_did"]
    key = keys(sender, message["sender_verification_method"])
    check_signature(a2cn.signature_of(message), digest, key)
    signed = _signed(message)
    if "terms" in signed and message["protocol_act_hash"] != digest:
        raise PeerError("bad_signature", "protocol_act_hash does not match the offer.")
    terms = message["terms"] if "terms" in signed else None
    return Verification(True, "message", None, (sender,), terms, tuple(_uncovered(message, signed)))


def _check_messages(messages: list[Message], keys: KeyFinder) -> Verification:
    """Each stands alone: nothing signs the list, so one may have been left out."""
    verdicts = []
    for number, message in enumerate(messages, 1):
        try:
            verdicts.append(_check_message(message, keys))
        except PeerError as error:
            raise PeerError(error.code, f"Message {number}: {error}") from error
    signers = dict.fromkeys(verdict.signers[0] for verdict in verdicts)
    unsigned = dict.fromkeys(path for verdict in verdicts for path in verdict.unsigned)
    return Verification(True, "messages", None, tuple(signers), None, tuple(unsigned))


def _signed(message: Message) -> set[str]:
    own, signature = a2cn.SIGNED_FIELDS[message["message_type"]]
    stated_hash = ("protocol_act_hash",) if "terms" in own else ()
    return {"protocol_version", *a2cn.SIGNED_BY_ALL, *own, signature, *stated_hash}


def _uncovered(value: dict[str, Any], covered: Collection[str], prefix: str = "") -> Iterator[str]:
    for key, inner in value.items():
        # Quoted, so that a key with a dot in it cannot pass for a nested field that is covered.
        path = prefix + (json.dumps(key) if "." in key else key)
        if path in covered:
            continue
        if isinstance(inner, dict) and any(one.startswith(f"{path}.") for one in covered):
            yield from _uncovered(inner, covered, f"{path}.")
        else:
            yield path


_CHECKS: dict[Kind, Callable[[Any, KeyFinder], Verification]] = {
    "record": _check_record,
    "run": _check_run,
    "message": _check_message,
    "messages": _check_messages,
}
