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
    document, documents = _read(path), read_dids(dids) if dids else {}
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


def read_dids(path: Path) -> dict[str, Any]:
    if not isinstance(documents := _read(path), dict):
        raise InputError(f"{path}: it must be a JSON object that maps each DID to its document.")
    return documents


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
            if _is_unsigned(document) and not _deals_of(document):
                raise InputError(f"{path}: its supplier is a plain A2A agent, and signs no record.")
            if not _deals_of(document):
                raise InputError(f"{path}: this purchase has no record, as no deal was closed.")
            return "run"
        if _is_message(document):
            return "message"
    raise InputError(
        f"{path}: it is not a transaction record, a signed offer, a list of signed messages, "
        "or the output of `higgle run --json`."
    )


def _is_unsigned(result: dict[str, Any]) -> bool:
    deals = result["deals"] if isinstance(result.get("deals"), list) else ()
    return any(isinstance(one, dict) and one.get("signed") is False for one in deals)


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


def _deals_of(result: dict[str, Any]) -> list[Any]:
    """Those of a run's deals that have a record. A run with one deal has its record at the top."""
    if result["record"] is not None:
        return [result]
    deals = result.get("deals") if isinstance(result.get("deals"), list) else None
    return [one for one in deals or () if isinstance(one, dict) and one.get("record")]


def _check_run(result: dict[str, Any], keys: KeyFinder) -> Verification:
    """The figures that a person reads must be those that were signed."""
    records = [deal["record"] for deal in _deals_of(result)]
    verdicts = [_check_record(record, keys) for record in records]
    deals = [_as_shown(record) for record in records]
    shown = result.get("deals", deals)
    if _is_unsigned(result):
        raise PeerError("bad_record", "One of its suppliers is a plain agent, and signs no record.")
    if len(shown) > len(deals):
        raise PeerError("bad_record", "One of its deals has no record. Is the purchase finished?")
    if len({record["session_id"] for record in records}) < len(records) or not (
        len(shown) == len(deals) and all(map(_is_deal, shown, deals))
    ):
        raise PeerError("bad_record", "Its deals are not the record's.")
    signed = _summary(result, deals)
    for field, value in signed.items():
        given = result.get(field, value)
        if field == "lines":
            given = _by_item(given)
        if (Decimal(given) if isinstance(value, Decimal) else given) != value:
            raise PeerError("bad_record", f"Its {field} is not the record's, which is {value}.")
    outside = [field for field in result if field not in (*signed, "deals", "record")]
    outside += dict.fromkeys(f"deals.{f}" for one in shown for f in one if f not in deals[0])
    prefix = "record." if result["record"] else "deals.record."
    inside = dict.fromkeys(prefix + path for verdict in verdicts for path in verdict.unsigned)
    signers = dict.fromkeys(did for verdict in verdicts for did in verdict.signers)
    terms = verdicts[0].terms if result["record"] else [verdict.terms for verdict in verdicts]
    return Verification(True, "run", None, tuple(signers), terms, (*outside, *inside))


def _as_shown(record: Record) -> dict[str, Any]:
    """The fields of one of a run's `deals` that its record fixes."""
    written = record["agreed_terms"]
    terms, currency = a2cn.read_terms(written), written["currency"]
    lines = [
        {
            "item": one.item,
            "quantity": one.quantity,
            "unit_price": str(to_decimal(one.unit_price_minor, currency)),
        }
        for one in terms.lines
    ]
    return {
        "total": str(to_decimal(written["total_value"], currency)),
        "shipping": str(to_decimal(terms.shipping_minor, currency)),
        "lines": _by_item(lines),
        "terms": terms.options,
        "payee": written["custom_terms"]["payee"] or None,
        "record_hash": record["record_hash"],
        "record": record,
    }


def _is_deal(shown: dict[str, Any], signed: dict[str, Any]) -> bool:
    shown = shown | {"lines": _by_item(shown["lines"])}
    return all(shown.get(field, value) == value for field, value in signed.items())


def _by_item(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A run shows lines in the buyer's order, which need not be the one that was haggled in."""
    return sorted(lines, key=lambda line: str(line.get("item")))


def _summary(result: dict[str, Any], deals: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields at the top of a run that its deals fix."""
    currencies = {deal["record"]["agreed_terms"]["currency"] for deal in deals}
    signed: dict[str, Any] = {"currency": " and ".join(sorted(currencies))}
    for field in ("total", "shipping"):
        signed[field] = sum([Decimal(deal[field]) for deal in deals])
    lines = [line for deal in deals for line in deal["lines"]]
    own = [line for line in lines if line["item"] == result["item"]]
    if not result.get("unbought"):
        signed["item"] = (own or lines)[0]["item"]
        signed["quantity"] = sum([line["quantity"] for line in own])
    if result["record"] is None:
        return signed | {"unit_price": None, "terms": None, "lines": [], "record_hash": None}
    signed["unit_price"] = Decimal(own[0]["unit_price"]) if own else None
    signed["lines"] = [line for line in lines if line not in own]
    return signed | {field: deals[0][field] for field in ("terms", "record_hash")}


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
