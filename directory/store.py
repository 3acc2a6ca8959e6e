"""The records that a directory holds, and who may change them."""

import json
import weakref
from collections.abc import Callable
from pathlib import Path

import msgspec

from directory import limits
from directory.database import open_database
from directory.errors import DirectoryError
from directory.index import Index
from directory.listing import NoSuchItem
from directory.messages import Page, Query
from directory.proof import MICROSECONDS, Claim, Entry, Proof, check_proof, verified_listings
from directory.record import listings_of
from directory.search import globs, terms

# An owner has one slot for each record name. A DID is one supplier whatever it calls itself, so
# suppliers' records go under a name that no record can have.
_SUPPLIER_SLOT = ""
_CLOCK_GAP_US = limits.MAX_CLOCK_GAP_SECONDS * MICROSECONDS


class Records:
    def __init__(self, path: Path | None, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._db = open_database(path)
        self.close = weakref.finalize(self, self._db.close)
        bodies = self._db.execute("SELECT body FROM entries WHERE name = ?", (_SUPPLIER_SLOT,))
        records = (msgspec.json.decode(body, type=Entry).record for (body,) in bodies)
        self._index = Index(listing for record in records for listing in listings_of(record))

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
        held = self._db.execute("SELECT owner, body FROM entries WHERE cid = ?", (claim.cid,))
        for owner, held_body in held.fetchall():
            if owner != claim.owner:
                raise DirectoryError("not_owner", "Another owner has published this record.")
            if msgspec.json.decode(held_body, type=Entry).proof.claim == claim:
                return
        with self._db:
            self._clear_slot(claim, name)
            self._db.execute(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
                (claim.cid, claim.owner, name, claim.expires_at_us, body),
            )
            self._check_room()
            rows = ((claim.cid, *term) for term in terms(entry.record))
            self._db.executemany("INSERT INTO terms VALUES (?, ?, ?)", rows)
        self._unlist(claim.owner, name)
        for listing in listings:
            self._index.add(listing)

    def withdraw(self, cid: str, proof: Proof) -> None:
        """Take a record down. A retry changes nothing."""
        check_proof(proof, "directory.withdraw", cid)
        claim = proof.claim
        _check_times(claim, self._expire())
        held = self._db.execute("SELECT owner, name FROM entries WHERE cid = ?", (cid,)).fetchone()
        if held is None:
            emptied = "SELECT 1 FROM slots WHERE owner = ? AND cid = ?"
            if self._db.execute(emptied, (claim.owner, cid)).fetchone():
                return
            raise _not_found()
        owner, name = held
        if owner != claim.owner:
            raise DirectoryError("not_owner", "Only a record's owner can withdraw it.")
        with self._db:
            self._clear_slot(claim, name)
        self._unlist(owner, name)

    def get(self, cid: str) -> msgspec.Raw:
        self._expire()
        row = self._db.execute("SELECT body FROM entries WHERE cid = ?", (cid,)).fetchone()
        if row is None:
            raise _not_found()
        return msgspec.Raw(row[0])

    def count(self) -> int:
        self._expire()
        return int(self._db.execute("SELECT count(*) FROM entries").fetchone()[0])

    async def search(self, query: Query) -> Page:
        self._expire()
        conditions, values = ["cid > ?"], [query.after or ""]
        if query.item is not None:
            try:
                listings = await self._index.find(query.item, query.currency)
            except NoSuchItem as miss:
                return Page([], None, list(miss.nearest), list(miss.currencies))
            conditions.append("name = ? AND owner IN (SELECT value FROM json_each(?))")
            values += [_SUPPLIER_SLOT, json.dumps([listing.did for listing in listings])]
        for field_and_glob in globs(query):
            conditions.append(
                "EXISTS (SELECT 1 FROM terms"
                " WHERE terms.cid = entries.cid AND field = ? AND value GLOB ?)"
            )
            values += field_and_glob
        select = f"SELECT cid FROM entries WHERE {' AND '.join(conditions)} ORDER BY cid LIMIT ?"
        rows = self._db.execute(select, (*values, query.limit + 1))
        return self._page([cid for (cid,) in rows], query.limit)

    def _page(self, cids: list[str], limit: int) -> Page:
        entries: list[msgspec.Raw] = []
        size = 0
        for cid in cids[:limit]:
            (body,) = self._db.execute("SELECT body FROM entries WHERE cid = ?", (cid,)).fetchone()
            size += len(body)
            if entries and size > limits.MAX_PAGE_BYTES:
                break
            entries.append(msgspec.Raw(body))
        return Page(entries, cids[len(entries) - 1] if len(entries) < len(cids) else None)

    def _clear_slot(self, claim: Claim, name: str) -> None:
        """Empty the slot, and mark it so that no claim as old as this one changes it again."""
        slot = (claim.owner, name)
        last = self._db.execute("SELECT issued_at_us FROM slots WHERE owner = ? AND name = ?", slot)
        if any(claim.issued_at_us <= issued_at_us for (issued_at_us,) in last.fetchall()):
            raise DirectoryError(
                "stale_proof", "The owner has made a later change. Sign a new claim."
            )
        forget_at_us = max(claim.expires_at_us, claim.issued_at_us + _CLOCK_GAP_US)
        self._db.execute("DELETE FROM entries WHERE owner = ? AND name = ?", slot)
        self._db.execute("DELETE FROM slots WHERE owner = ? AND name = ?", slot)
        self._db.execute(
            "INSERT INTO slots VALUES (?, ?, ?, ?, ?)",
            (*slot, claim.cid, claim.issued_at_us, forget_at_us),
        )

    def _check_room(self) -> None:
        slots, size = self._db.execute("SELECT slots, bytes FROM totals").fetchone()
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
        with self._db:
            expired = self._db.execute(f"SELECT owner, name {due}", (now_us,)).fetchall()
            self._db.execute(f"DELETE {due}", (now_us,))
            self._db.execute("DELETE FROM slots WHERE forget_at_us < ?", (now_us,))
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
