"""The records that a directory holds, and who may change them."""

import json
import weakref
from collections.abc import Callable
from pathlib import Path

import msgspec

from directory import limits
from directory.errors import DirectoryError
from directory.index import Index
from directory.listing import NoSuchItem
from directory.messages import Page, Query
from directory.proof import MICROSECONDS, Claim, Entry, RecordProof, check_proof, verified_listings
from directory.search import globs, terms
from directory.supplier_record import listings_of
from protocol.storage import FileKind, SqliteFile

# A slot is the place that each version of a record takes over from the last. Withdrawal and expiry
# empty it, and it stays for as long as an older proof could still be replayed.
_FORMAT_1 = """
CREATE TABLE slots (
    owner TEXT NOT NULL, name TEXT NOT NULL, cid TEXT NOT NULL, issued_at_us INTEGER NOT NULL,
    forget_at_us INTEGER NOT NULL, PRIMARY KEY (owner, name)
);
CREATE INDEX slots_by_age ON slots (forget_at_us);
CREATE TABLE entries (
    cid TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL,
    expires_at_us INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (owner, name)
);
CREATE INDEX entries_by_expiry ON entries (expires_at_us);
CREATE TABLE terms (
    cid TEXT NOT NULL REFERENCES entries ON DELETE CASCADE, field TEXT NOT NULL, value TEXT NOT NULL
);
CREATE INDEX terms_by_entry ON terms (cid, field);

-- Running totals, so that checking the limits does not scan the tables.
CREATE TABLE totals (slots INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER slot_added AFTER INSERT ON slots BEGIN UPDATE totals SET slots = slots + 1; END;
CREATE TRIGGER slot_gone AFTER DELETE ON slots BEGIN UPDATE totals SET slots = slots - 1; END;
CREATE TRIGGER entry_added AFTER INSERT ON entries
    BEGIN UPDATE totals SET bytes = bytes + length(new.body); END;
CREATE TRIGGER entry_gone AFTER DELETE ON entries
    BEGIN UPDATE totals SET bytes = bytes - length(old.body); END;
"""
_RECORDS_FILE = FileKind("directory's file", [_FORMAT_1], application_id=int.from_bytes(b"hgld"))

# An owner has one slot for each record name. A DID is one supplier whatever it calls itself, so
# suppliers' records go under a name that no record can have.
_SUPPLIER_SLOT = ""
_CLOCK_GAP_US = limits.MAX_CLOCK_GAP_SECONDS * MICROSECONDS


class Records:
    def __init__(self, path: Path | None, clock: Callable[[], float]) -> None:
        self._clock = clock
        # One event loop uses the connection, though another thread may have built the app.
        self._db = SqliteFile(path, _RECORDS_FILE, any_thread=True)
        # The file closes with the app that holds it, or when the process ends.
        weakref.finalize(self, self._db.close)
        entries = self._db.read(Entry, "SELECT body FROM entries WHERE name = ?", _SUPPLIER_SLOT)
        self._index = Index(listing for entry in entries for listing in listings_of(entry.record))

    def publish(self, entry: Entry) -> None:
        """Add a record, or replace its owner's earlier version. A retry changes nothing."""
        listings = verified_listings(entry)
        claim = entry.proof.claim
        name = _SUPPLIER_SLOT if listings else entry.record["name"]
        body = msgspec.json.encode(entry)
        # Numbers can take more room written back than they did as sent.
        if len(body) > limits.MAX_BODY_BYTES:
            raise DirectoryError("too_large", f"An entry may take {limits.MAX_BODY_BYTES:,} bytes.")
        _check_times(claim, self._expire())
        for held in self._db.read(Entry, "SELECT body FROM entries WHERE cid = ?", claim.cid):
            if held.proof.claim.owner != claim.owner:
                raise DirectoryError("not_owner", "Another owner has published this record.")
            if held.proof.claim == claim:
                return
        with self._db.transaction():
            self._clear_slot(claim, name)
            row = (claim.cid, claim.owner, name, claim.expires_at_us, body)
            self._db.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", *row)
            self._check_room()
            for term in terms(entry.record):
                self._db.run("INSERT INTO terms VALUES (?, ?, ?)", claim.cid, *term)
        self._unlist(claim.owner, name)
        for listing in listings:
            self._index.add(listing)

    def withdraw(self, cid: str, proof: RecordProof) -> None:
        """Take a record down. A retry changes nothing."""
        check_proof(proof, "directory.withdraw", cid)
        claim = proof.claim
        _check_times(claim, self._expire())
        held = self._db.run("SELECT owner, name FROM entries WHERE cid = ?", cid)
        if not held:
            if self._db.run("SELECT 1 FROM slots WHERE owner = ? AND cid = ?", claim.owner, cid):
                return
            raise _not_found()
        ((owner, name),) = held
        if owner != claim.owner:
            raise DirectoryError("not_owner", "Only a record's owner can withdraw it.")
        with self._db.transaction():
            self._clear_slot(claim, name)
        self._unlist(owner, name)

    def get(self, cid: str) -> msgspec.Raw:
        self._expire()
        if not (rows := self._db.run("SELECT body FROM entries WHERE cid = ?", cid)):
            raise _not_found()
        return msgspec.Raw(rows[0][0])

    def count(self) -> int:
        self._expire()
        return int(self._db.run("SELECT count(*) FROM entries")[0][0])

    def search(self, query: Query) -> Page:
        self._expire()
        conditions, values = ["cid > ?"], [query.after or ""]
        if query.item is not None:
            try:
                listings = self._index.look_up(query.item, query.currency)
            except NoSuchItem as miss:
                return Page.of_miss(miss)
            conditions.append("name = ? AND owner IN (SELECT value FROM json_each(?))")
            values += [_SUPPLIER_SLOT, json.dumps([listing.did for listing in listings])]
        for field_and_glob in globs(query):
            conditions.append(
                "EXISTS (SELECT 1 FROM terms"
                " WHERE terms.cid = entries.cid AND field = ? AND value GLOB ?)"
            )
            values += field_and_glob
        select = f"SELECT cid FROM entries WHERE {' AND '.join(conditions)} ORDER BY cid LIMIT ?"
        rows = self._db.run(select, *values, query.limit + 1)
        return self._page([cid for (cid,) in rows], query.limit)

    def _page(self, cids: list[str], limit: int) -> Page:
        entries: list[msgspec.Raw] = []
        size = 0
        for cid in cids[:limit]:
            ((body,),) = self._db.run("SELECT body FROM entries WHERE cid = ?", cid)
            size += len(body)
            if entries and size > limits.MAX_PAGE_BYTES:
                break
            entries.append(msgspec.Raw(body))
        return Page(entries, cids[len(entries) - 1] if len(entries) < len(cids) else None)

    def _clear_slot(self, claim: Claim, name: str) -> None:
        """Empty the slot, and mark it so that no claim as old as this one changes it again."""
        slot = (claim.owner, name)
        last = self._db.run("SELECT issued_at_us FROM slots WHERE owner = ? AND name = ?", *slot)
        if any(claim.issued_at_us <= issued_at_us for (issued_at_us,) in last):
            raise DirectoryError(
                "stale_proof", "The owner has made a later change. Sign a new claim."
            )
        forget_at_us = max(claim.expires_at_us, claim.issued_at_us + _CLOCK_GAP_US)
        self._db.run("DELETE FROM entries WHERE owner = ? AND name = ?", *slot)
        self._db.run("DELETE FROM slots WHERE owner = ? AND name = ?", *slot)
        row = (*slot, claim.cid, claim.issued_at_us, forget_at_us)
        self._db.run("INSERT INTO slots VALUES (?, ?, ?, ?, ?)", *row)

    def _check_room(self) -> None:
        ((slots, size),) = self._db.run("SELECT slots, bytes FROM totals")
        if slots > limits.MAX_RECORDS or size > limits.MAX_STORED_BYTES:
            raise DirectoryError(
                "directory_full",
                f"The directory holds at most {limits.MAX_RECORDS:,} records and "
                f"{limits.MAX_STORED_BYTES:,} bytes. Try again when some have expired.",
            )

    def _unlist(self, owner: str, name: str) -> None:
        if name == _SUPPLIER_SLOT:
            self._index.remove(owner)

    def _expire(self) -> int:
        """Drop whatever has run out, and return the time."""
        now_us = int(self._clock() * MICROSECONDS)
        due = "FROM entries WHERE expires_at_us <= ?"
        with self._db.transaction():
            expired = self._db.run(f"SELECT owner, name {due}", now_us)
            self._db.run(f"DELETE {due}", now_us)
            self._db.run("DELETE FROM slots WHERE forget_at_us < ?", now_us)
        for owner, name in expired:
            self._unlist(owner, name)
        return now_us


def _check_times(claim: Claim, now_us: int) -> None:
    if abs(claim.issued_at_us - now_us) > _CLOCK_GAP_US:
        raise DirectoryError(
            "stale_proof",
            f"The claim was not issued within {limits.MAX_CLOCK_GAP_SECONDS} seconds of the "
            "directory's time. Check the clock, and sign a new one.",
        )
    if claim.expires_at_us <= now_us:
        raise DirectoryError("stale_proof", "The claim has expired. Sign a new one.")
    if claim.expires_at_us - claim.issued_at_us > limits.MAX_LIFETIME_SECONDS * MICROSECONDS:
        raise DirectoryError(
            "bad_request", f"A claim may last {limits.MAX_LIFETIME_SECONDS:,} seconds."
        )


def _not_found() -> DirectoryError:
    return DirectoryError(
        "not_found", "No record has that CID. It may be replaced, withdrawn or expired."
    )
