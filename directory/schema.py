"""The directory's tables, as the migrations that make them."""

from protocol.storage import FileKind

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

RECORDS_FILE = FileKind("directory's file", [_FORMAT_1], application_id=int.from_bytes(b"hgld"))
