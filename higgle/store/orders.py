"""Orders and sales, in the store. The columns only find and count them: the body is the order."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from higgle.store.database import Database
from higgle.store.words import words_of
from protocol.names import name_key
from protocol.rulebook import BUYER
from settlement.orders import life, waits
from settlement.orders.order import DAY, Order

_BODIES = "SELECT body FROM orders JOIN order_bodies USING (position)"
_IN_BODY = "(SELECT json_extract(body, '$.{}') FROM order_bodies WHERE position = orders.position)"
# For so long, a paid order is still watched for a refund that nobody here asked for.
RECENT_DAYS = 30

_LAST = 2**63 - 1
_START = f"coalesce((SELECT position FROM {{}} WHERE deal_id = ?1), {_LAST})"
_MOST_WORDS = 10
_LATEST = 1000


class OrderFilter(Struct, frozen=True):
    """Each word of `search` must be in an id, a party's name, an item or the PO number.

    `having` keeps those whose payment has begun, or those whose payment or refund has stopped.
    """

    search: str = ""
    status: life.Status | None = None
    placed_from: int | None = None
    placed_before: int | None = None
    having: Literal["payments", "stoppage"] | None = None


class StoredOrders:
    """To change a buyer's order, use the ledger, which keeps the books with it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, deal_id: str) -> Order | None:
        return next(iter(self._read("deal_id = ?", deal_id)), None)

    def of_purchase(self, purchase_id: str) -> list[Order]:
        return self._read("purchase_id = ? ORDER BY position", purchase_id)

    def page(
        self, wanted: OrderFilter, *, before: str | None = None, limit: int = 50
    ) -> list[Order]:
        """Newest first. `before` is the last id of the previous page.

        A buyer's payments are by when they began, which on credit is long after the order.
        """
        if wanted.having != "payments" or self.are_sales():
            # The index would sort all of a common status, where a scan stops once the page is full.
            source = "orders" if wanted.status in (None, "due") else "orders NOT INDEXED"
            return self._page("orders", source, wanted, before, limit)
        # A common word fills the page from the latest few. A rare one is found by reading orders.
        wanted, start = replace(wanted, having=None), _START.format("payments")
        latest = f"SELECT * FROM payments WHERE position < {start} ORDER BY position DESC"
        source = f"({latest} LIMIT {_LATEST}) AS payments CROSS JOIN orders USING (deal_id)"
        if len(found := self._page("payments", source, wanted, before, limit)) == limit:
            return found
        source = "orders CROSS JOIN payments USING (deal_id)"
        return self._page("payments", source, wanted, before, limit)

    def next_due(self, limit: int) -> list[Order]:
        """Those with a payment that has a date, the soonest first."""
        return self._read("payable_at IS NOT NULL ORDER BY payable_at LIMIT ?", limit)

    def are_sales(self) -> bool:
        """Whether the store is a supplier's: it has bargained or quoted, and has never bought."""
        query = (
            "SELECT NOT EXISTS (SELECT 1 FROM purchases)"
            " AND (EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM quotes))"
        )
        return bool(self._database.run(query)[0][0])

    def every(self, wanted: OrderFilter) -> Iterator[Order]:
        """Oldest first, one at a time."""
        where, values = self._where(wanted)
        rows = self._database.scan(f"{_BODIES} WHERE {where} ORDER BY position", *values)
        return (self._database.decode(Order, body) for (body,) in rows)

    def count(self, wanted: OrderFilter) -> int:
        where, values = self._where(wanted)
        return int(self._database.run(f"SELECT count(*) FROM orders WHERE {where}", *values)[0][0])

    def counts(self) -> dict[life.Status, int]:
        """How many are in each state now."""
        counts = dict.fromkeys(life.STATUSES, 0)
        query = (
            "SELECT (SELECT count(*) FROM orders WHERE status = ?1),"
            " (SELECT count(*) FROM orders WHERE status = ?1 AND payable_at <= ?2)"
        )
        for status in life.STATUSES:
            ((all, due),) = self._database.run(query, status, self._database.clock())
            counts[status] += all - due
            counts["due"] += due
        return counts

    def due_minor(self, by: int) -> dict[str, int]:
        """What the buyers' accounts will have to have paid by then, beyond what they have."""
        due: dict[str, int] = {}
        query = "SELECT account, sum(due_minor) FROM orders WHERE payable_at <= ? AND side = ?"
        for account, amount in self._database.run(f"{query} GROUP BY account", by, BUYER):
            due[account] = amount or 0
        for order in self._read("payable_at <= ? AND side = ? AND due_minor IS NULL", by, BUYER):
            due[order.account] += order.due_minor(by)
        return due

    def with_work(self, *, patiently: bool) -> list[str]:
        """Those that need no person just now. `patiently` leaves out what was tried just before."""
        now = self._database.clock()
        query = "SELECT deal_id FROM orders WHERE work_at <= ? AND retry_at <= ? ORDER BY work_at"
        return [id for (id,) in self._database.run(query, now, now if patiently else _LAST)]

    def live_purchases(self) -> list[tuple[str, int]]:
        """For each route, a purchase with an unpaid or recent order, and when the oldest began."""
        return self._database.run(
            "SELECT id, min(created_at) FROM purchases WHERE id IN ("
            " SELECT purchase_id FROM orders WHERE is_live"
            " UNION ALL SELECT purchase_id FROM orders WHERE placed_at > ?"
            ") GROUP BY route",
            self._database.clock() - RECENT_DAYS * DAY,
        )

    def put(self, order: Order) -> None:
        payable_at = order.payable_at
        due_minor = order.due_minor(_LAST)
        # Where several instalments are to come, only the body can say what is due on a date.
        is_single = payable_at is not None and order.due_minor(payable_at) == due_minor
        changing = {
            "status": life.status(order, -1),
            "is_live": order.side is BUYER and order.is_unpaid,
            "payable_at": payable_at,
            "due_minor": due_minor if is_single else None,
            "work_at": waits.work_at(order),
            "retry_at": waits.retry_at(order),
            "waits_at": min((one.since for one in waits.waits(order)), default=None),
        }
        row = changing | {
            "deal_id": order.id,
            "purchase_id": order.deal.purchase_id,
            "side": order.side,
            "account": order.account,
            "placed_at": order.placed_at,
            "words": words_of(order.id, [order.deal]),
        }
        with self._database.transaction():
            ((position,),) = self._database.run(
                f"INSERT INTO orders ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
                " ON CONFLICT (deal_id) DO UPDATE SET "
                + ", ".join([f"{name} = excluded.{name}" for name in changing])
                + " RETURNING position",
                *row.values(),
            )
            body = json.encode(order).decode()
            self._database.run("INSERT OR REPLACE INTO order_bodies VALUES (?, ?)", position, body)

    def _page(
        self, table: str, source: str, wanted: OrderFilter, before: str | None, limit: int
    ) -> list[Order]:
        """In the order of `table`, which is a part of `source`."""
        where, values = self._where(wanted)
        query = (
            "SELECT body FROM ("
            f" SELECT orders.position, {table}.position AS place FROM {source}"
            f" WHERE place < {_START.format(table)} AND {where} ORDER BY place DESC LIMIT ?"
            ") JOIN order_bodies USING (position) ORDER BY place DESC"
        )
        return self._database.read(Order, query, before, *values, limit)

    def _read(self, where: str, *values: object) -> list[Order]:
        return self._database.read(Order, f"{_BODIES} WHERE {where}", *values)

    def _where(self, wanted: OrderFilter) -> tuple[str, list[object]]:
        now, words = self._database.clock(), name_key(wanted.search).split()[:_MOST_WORDS]
        tests: list[tuple[str, object]] = [("instr(words, ?)", word) for word in words]
        if wanted.status == "due":
            tests.append(("payable_at <= ?", now))
        elif wanted.status is not None:
            tests += [("status = ?", wanted.status), ("coalesce(payable_at > ?, 1)", now)]
        if wanted.placed_from is not None:
            tests.append(("placed_at >= ?", wanted.placed_from))
        if wanted.placed_before is not None:
            tests.append(("placed_at < ?", wanted.placed_before))
        where = ["1", *[test for test, _ in tests]]
        if wanted.having == "stoppage":
            # Such an order always has work at once, which keeps the search to a few bodies.
            where.append(f"work_at = 0 AND {_IN_BODY.format('trouble.kind')} != 'supplier'")
        elif wanted.having == "payments" and self.are_sales():
            where.append(f"{_IN_BODY.format('paid_minor')} > 0")
        elif wanted.having == "payments":
            where.append("deal_id IN (SELECT deal_id FROM payments)")
        return " AND ".join(where), [value for _, value in tests]
