"""The pages that show orders: the list and its export, one order, the payments and the overview."""

import asyncio
import io
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlencode

from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from higgle.operations.orders import export
from higgle.operations.orders.overview import SOON_DAYS, overview
from higgle.operations.orders.typed import read_filter
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.resume import resume_all
from higgle.operations.spreadsheets import CSV_ENCODING
from higgle.store.orders import OrderFilter
from higgle.web.console.orders import OrderRow, status_labels, story_of
from higgle.web.console.pages.papers import XLSX, attachment
from higgle.web.console.roles import Role
from higgle.web.console.visit import PAGE_ROWS, Visit, form_page, page
from protocol.errors import HiggleError
from settlement.orders import life

_STOPPED = "stopped"
_MOST_UPCOMING = 10
_CHUNK_BYTES = 256 * 1024


def orders(visit: Visit) -> Response:
    store, wanted = visit.store, _wanted(visit)
    rows, more = _listed(visit, wanted)
    kept = {name: text for name in ("q", "status", "from", "to") if (text := visit.query(name))}
    return visit.render(
        "orders.html",
        rows=rows,
        more=more,
        count=store.orders.count(wanted) if more or visit.query("before") else len(rows),
        search=visit.search(life.STATUSES),
        statuses=status_labels(visit.is_seller),
        query=f"?{urlencode(kept)}" if kept else "",
    )


def export_csv(visit: Visit) -> Response:
    wanted, file = _wanted(visit), _spool(visit)
    text = io.TextIOWrapper(file, CSV_ENCODING, newline="")
    export.export_csv(visit.store, wanted, text)
    text.detach()
    return _download(visit, file, "csv", "text/csv")


def export_xlsx(visit: Visit) -> Response:
    wanted, file = _wanted(visit), _spool(visit)
    export.export_xlsx(visit.store, wanted, file)
    return _download(visit, file, "xlsx", XLSX)


def payments(visit: Visit) -> Response:
    statuses = {_STOPPED: "Stopped"} | {
        str(k): v for k, v in status_labels(visit.is_seller).items()
    }
    search, stopped = visit.search(statuses), OrderFilter(having="stoppage")
    if search.status == _STOPPED:
        wanted = replace(stopped, search=search.text)
    else:
        wanted = replace(read_filter(search.text, search.status or ""), having="payments")
    rows, more = _listed(visit, wanted)
    return visit.render(
        "payments.html",
        rows=[(row, visit.store.ledger.attempts(row.order.id)) for row in rows],
        more=more,
        search=search,
        statuses=statuses,
        stopped=0 if search.status == _STOPPED else visit.store.orders.count(stopped),
    )


def show_overview(visit: Visit) -> Response:
    store, now = visit.store, visit.store.clock()
    return visit.render(
        "overview.html",
        accounts=overview(store),
        soon_days=SOON_DAYS,
        counts=store.orders.counts(),
        statuses=status_labels(visit.is_seller),
        stopped=store.orders.count(OrderFilter(having="stoppage")),
        upcoming=[OrderRow(one, now) for one in store.orders.next_due(_MOST_UPCOMING)],
    )


def show_order(visit: Visit) -> Response:
    store = visit.store
    with store.database.snapshot():
        row = order_at(visit)
        attempts, story = store.ledger.attempts(row.order.id), story_of(store, row.order)
        approval = store.ledger.last_approval(row.order.id) if row.is_sale else None
    return visit.render("order.html", row=row, attempts=attempts, story=story, approval=approval)


def try_again(visit: Visit) -> None:
    """Whatever stops it once more is kept with the order, and shown on its page."""
    row = order_at(visit)
    if row.is_sale:
        asyncio.run(Upkeep(visit.store).tend_safely(row.order.id))
        return
    (result,), _ = asyncio.run(resume_all(visit.store, [row.order.deal.purchase_id]))
    if result.cause == "interrupted":
        raise HiggleError(result.detail)


def order_at(visit: Visit) -> OrderRow:
    if (order := visit.store.orders.get(visit.id)) is None:
        raise HTTPException(404, "There is no such order in this console's store.")
    return OrderRow(order, visit.store.clock())


def _wanted(visit: Visit) -> OrderFilter:
    search = visit.search(life.STATUSES)
    return read_filter(search.text, search.status or "", search.first, search.last)


def _listed(visit: Visit, wanted: OrderFilter) -> tuple[list[OrderRow], str | None]:
    found = visit.store.orders.page(wanted, before=visit.query("before"), limit=PAGE_ROWS + 1)
    shown, more = visit.paged(found, "before", lambda order: order.id)
    return [OrderRow(one, visit.store.clock()) for one in shown], more


def _spool(visit: Visit) -> IO[bytes]:
    """It is written whole before it is sent, so a failure is a page and never half a file."""
    return TemporaryFile(dir=visit.store.folder)


def _download(visit: Visit, file: IO[bytes], suffix: str, media_type: str) -> Response:
    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    headers = attachment(f"{'sales' if visit.is_seller else 'orders'}.{suffix}")
    headers["Content-Length"] = str(file.seek(0, io.SEEK_END))
    return StreamingResponse(chunks(), 200, headers, media_type)


ROUTES = [
    page("/overview", show_overview),
    page("/orders", orders),
    page("/orders.csv", export_csv),
    page("/orders.xlsx", export_xlsx),
    *form_page("/orders/{id}", show_order, try_again, Role.APPROVER),
    page("/payments", payments),
]
