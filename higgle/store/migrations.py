"""The store's tables, as the migrations that make them.

To change the format, add to `MIGRATIONS` and run `python -m tests.higgle.store.build_fixture`.
The tests open every format's fixture, and pay its waiting deal.
"""

# Entry n takes a store from format n to format n + 1. Never edit one that has been released.
MIGRATIONS = [
    """
    CREATE TABLE secret (value BLOB NOT NULL);
    CREATE TABLE purchases (
        id TEXT PRIMARY KEY, created_at INTEGER NOT NULL, seed TEXT NOT NULL,
        transport TEXT NOT NULL, scenario TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX purchases_unfinished ON purchases (created_at) WHERE NOT finished;
    CREATE TABLE journal (
        position INTEGER PRIMARY KEY, owner TEXT NOT NULL, stream TEXT NOT NULL, event TEXT NOT NULL
    );
    CREATE INDEX journal_by_stream ON journal (stream, owner);
    CREATE TABLE sessions (
        id TEXT NOT NULL, owner TEXT NOT NULL, opening TEXT NOT NULL, stream TEXT NOT NULL,
        PRIMARY KEY (id, owner)
    );
    CREATE TABLE stock (
        session_id TEXT PRIMARY KEY, supplier TEXT NOT NULL, item TEXT NOT NULL,
        quantity INTEGER NOT NULL, held_until INTEGER
    );
    CREATE INDEX stock_by_item ON stock (supplier, item, held_until, quantity);
    CREATE TABLE sold (
        supplier TEXT NOT NULL, item TEXT NOT NULL, quantity INTEGER NOT NULL,
        PRIMARY KEY (supplier, item)
    );
    CREATE TABLE claims (
        session_id TEXT NOT NULL, supplier TEXT NOT NULL, account TEXT NOT NULL,
        amount INTEGER NOT NULL, at INTEGER NOT NULL, held_until INTEGER,
        PRIMARY KEY (session_id, account)
    );
    CREATE INDEX claims_by_account
        ON claims (supplier, account, at, held_until, amount, session_id);

    CREATE TABLE reservations (
        deal_id TEXT PRIMARY KEY, buyer TEXT NOT NULL, item TEXT NOT NULL, at INTEGER NOT NULL,
        approvers INTEGER NOT NULL, total_minor INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX reservations_by_item ON reservations (buyer, item, at, approvers, total_minor);
    CREATE TABLE postings (
        position INTEGER PRIMARY KEY, deal_id TEXT NOT NULL, phase TEXT NOT NULL,
        debit TEXT NOT NULL, credit TEXT NOT NULL,
        amount_minor INTEGER NOT NULL CHECK (amount_minor > 0)
    );
    CREATE INDEX postings_by_deal ON postings (deal_id);
    CREATE TABLE accounts (
        name TEXT PRIMARY KEY, pending_minor INTEGER NOT NULL, posted_minor INTEGER NOT NULL
    );
    CREATE TABLE approvals (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, deal_id TEXT NOT NULL,
        status TEXT NOT NULL, expires_at INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX approvals_by_deal ON approvals (deal_id);
    CREATE INDEX approvals_pending ON approvals (expires_at) WHERE status = 'pending';
    CREATE TABLE payments (position INTEGER PRIMARY KEY, deal_id TEXT NOT NULL UNIQUE);
    CREATE TABLE attempts (
        position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, deal_id TEXT NOT NULL,
        reference TEXT, body TEXT NOT NULL
    );
    CREATE INDEX attempts_by_deal ON attempts (deal_id);
    CREATE INDEX attempts_by_reference ON attempts (reference);

    CREATE TABLE quotes (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
        revision INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX quotes_by_status ON quotes (status, position);

    CREATE TABLE audit (
        number INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        actor TEXT NOT NULL, detail TEXT NOT NULL, event INTEGER, event_hash TEXT NOT NULL,
        hash TEXT NOT NULL
    );
    CREATE INDEX audit_by_subject ON audit (subject);
    CREATE INDEX audit_by_kind ON audit (kind);
    CREATE TABLE audit_head (number INTEGER NOT NULL, hash TEXT NOT NULL);
    INSERT INTO audit_head VALUES (0, '');
    CREATE TRIGGER audit_is_not_edited BEFORE UPDATE ON audit
        BEGIN SELECT raise(ABORT, 'the audit trail is append-only'); END;
    CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit
        BEGIN SELECT raise(ABORT, 'the audit trail is append-only'); END;
    """,
    """
    ALTER TABLE purchases ADD COLUMN route TEXT;
    ALTER TABLE purchases ADD COLUMN repeats TEXT;
    """,
    """
    UPDATE sessions SET opening = in_lines(opening);
    UPDATE reservations SET body = in_lines(body);
    UPDATE approvals SET body = in_lines(body);
    UPDATE quotes SET body = in_lines(body);

    CREATE TABLE conversations (
        id TEXT PRIMARY KEY, purchase_id TEXT NOT NULL, supplier TEXT NOT NULL, side TEXT NOT NULL,
        link_digest TEXT, link_expires_at INTEGER, handed_off_at INTEGER, operator TEXT,
        state TEXT NOT NULL DEFAULT '{}'
    );
    CREATE INDEX conversations_handed_off
        ON conversations (handed_off_at) WHERE handed_off_at IS NOT NULL;
    CREATE TABLE conversation_entries (
        position INTEGER PRIMARY KEY, conversation_id TEXT NOT NULL REFERENCES conversations,
        number INTEGER NOT NULL, entry TEXT NOT NULL, UNIQUE (conversation_id, number)
    );
    CREATE TABLE operators (name_key TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
    CREATE TABLE announced (id TEXT PRIMARY KEY);
    CREATE TABLE taken_in (name TEXT PRIMARY KEY);
    """,
    """
    UPDATE quotes SET body = in_a_book(body);

    CREATE TABLE spend (
        deal_id TEXT NOT NULL, item TEXT NOT NULL, purchase_id TEXT NOT NULL, buyer TEXT NOT NULL,
        at INTEGER NOT NULL, approvers INTEGER NOT NULL, quantity INTEGER NOT NULL,
        amount_minor INTEGER NOT NULL, PRIMARY KEY (deal_id, item)
    );
    CREATE INDEX spend_by_item ON spend (buyer, item, at, approvers, amount_minor);
    INSERT INTO spend SELECT deal_id, item, deal_id, buyer, at, approvers,
        json_extract(body, '$.deal.terms.lines[0].quantity'), total_minor FROM reservations;
    CREATE TABLE held (deal_id TEXT PRIMARY KEY, purchase_id TEXT NOT NULL, body TEXT NOT NULL);
    INSERT INTO held SELECT deal_id, deal_id, body FROM reservations;
    DROP TABLE reservations;
    ALTER TABLE held RENAME TO reservations;
    CREATE INDEX reservations_by_purchase ON reservations (purchase_id);
    ALTER TABLE approvals RENAME COLUMN deal_id TO purchase_id;
    """,
    """
    CREATE TABLE notifications (
        id TEXT NOT NULL, channel TEXT NOT NULL, delivered_at INTEGER,
        tries INTEGER NOT NULL DEFAULT 0, first_try_at INTEGER NOT NULL DEFAULT 0,
        next_try_at INTEGER NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (id, channel)
    );
    CREATE INDEX notifications_undelivered ON notifications (next_try_at)
        WHERE delivered_at IS NULL;
    INSERT INTO notifications (id, channel, delivered_at) SELECT id, 'webhook', 0 FROM announced;
    DROP TABLE announced;

    ALTER TABLE quotes ADD COLUMN lapses_at INTEGER;
    CREATE INDEX quotes_by_lapse ON quotes (lapses_at) WHERE lapses_at IS NOT NULL;

    CREATE TABLE approval_words (
        position INTEGER PRIMARY KEY, last_status TEXT NOT NULL, words TEXT NOT NULL
    );
    INSERT INTO approval_words SELECT position, status, approval_words(body) FROM approvals;

    CREATE TABLE orders (
        position INTEGER PRIMARY KEY, deal_id TEXT NOT NULL UNIQUE, purchase_id TEXT NOT NULL,
        side TEXT NOT NULL, account TEXT NOT NULL, placed_at INTEGER NOT NULL, words TEXT NOT NULL,
        status TEXT NOT NULL, is_live INTEGER NOT NULL, payable_at INTEGER, due_minor INTEGER,
        work_at INTEGER, retry_at INTEGER NOT NULL, waits_at INTEGER
    );
    CREATE TABLE order_bodies (position INTEGER PRIMARY KEY REFERENCES orders, body TEXT NOT NULL);
    CREATE INDEX orders_by_purchase ON orders (purchase_id);
    CREATE INDEX orders_by_status ON orders (status, payable_at);
    CREATE INDEX orders_live ON orders (placed_at) WHERE is_live;
    CREATE INDEX orders_by_age ON orders (placed_at);
    CREATE INDEX orders_payable ON orders (payable_at) WHERE payable_at IS NOT NULL;
    CREATE INDEX orders_with_work ON orders (work_at) WHERE work_at IS NOT NULL;
    CREATE INDEX orders_waiting ON orders (waits_at) WHERE waits_at IS NOT NULL;
    CREATE INDEX sessions_by_stream ON sessions (stream);
    CREATE INDEX conversations_by_purchase ON conversations (purchase_id);
    CREATE INDEX stock_held ON stock (held_until) WHERE held_until IS NOT NULL;
    ALTER TABLE accounts ADD COLUMN payable_minor INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE accounts ADD COLUMN last_deal_id TEXT;
    UPDATE accounts SET last_deal_id = last.deal_id
        FROM (SELECT debit, deal_id, max(position) FROM postings GROUP BY debit) AS last
        WHERE last.debit = name;
    CREATE TABLE orders_to_make (id TEXT PRIMARY KEY, side TEXT NOT NULL);
    INSERT INTO orders_to_make SELECT deal_id, 'buyer' FROM payments
        WHERE deal_id IN (SELECT deal_id FROM reservations) ORDER BY position;
    INSERT INTO orders_to_make SELECT session_id, 'supplier' FROM stock
        WHERE held_until IS NULL AND session_id NOT LIKE '%/%' AND NOT EXISTS (
            SELECT 1 FROM sessions WHERE id = session_id AND owner != supplier
        ) ORDER BY rowid;

    CREATE TABLE plain_conversations (
        buyer TEXT PRIMARY KEY, has_session INTEGER NOT NULL, at INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX plain_conversations_by_age ON plain_conversations (has_session, at);
    """,
]
