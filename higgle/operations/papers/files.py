"""Which papers a purchase has, what they are called, and how they are put in a folder."""

import re
from collections.abc import Callable
from functools import partial
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile

from msgspec import Struct

from higgle.operations.papers import purchase_order
from higgle.store.log import PurchaseLog
from higgle.store.purchases import read_log, summarise
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase
from negotiation.journal import BOUGHT
from protocol.errors import InputError

# Of each name in a file's name, which may have 255 bytes in all.
_MOST_NAME_BYTES = 80


class Paper(Struct, frozen=True):
    """A file that is yet to be made. Only a purchase order has a deal and a supplier."""

    kind: Literal["purchase_order", "comparison"]
    name: str
    render: Callable[[], bytes]
    deal_id: str | None = None
    supplier: str | None = None


def papers_of(store: Store, purchase: StoredPurchase) -> list[Paper]:
    """The purchase orders, and last the comparison."""
    with store.database.snapshot():
        result, log = summarise(store, purchase), read_log(store, purchase, both_sides=False)
        orders = purchase_order.purchase_orders(store, purchase, result, log)
    reference = _safe(result.po_number or "") or purchase.id
    papers = [
        Paper(
            "purchase_order",
            _name(reference, str(order.part or ""), _safe(order.supplier)) + ".html",
            partial(purchase_order.render, order),
            order.deal_id,
            order.supplier,
        )
        for order in orders
    ]
    # An early comparison has a name of its own, so that it is never taken for the final one.
    stage = "" if result.outcome in BOUGHT else _safe(result.outcome)
    name = _name("bids", reference, stage) + ".xlsx"
    return [*papers, Paper("comparison", name, partial(_comparison, purchase, result, log))]


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from error


def save(paper: Paper, folder: Path, tell: Callable[[str], None]) -> Path:
    """Nothing is overwritten: beside another file of its name, a paper becomes "name (2)"."""
    make_folder(folder)
    content, first = paper.render(), folder / paper.name
    path, numbers = first, count(2)
    try:
        while not _create(path, content) and not _holds(path, content):
            path = first.with_stem(f"{first.stem} ({next(numbers)})")
    except OSError as error:
        raise _unwritable(folder, error) from error
    if path != first:
        tell(f"{first} holds something else, and is left as it was. The paper is {path}.")
    return path


def _comparison(purchase: StoredPurchase, result: Result, log: PurchaseLog) -> bytes:
    # openpyxl is slow to import, and a list of the papers does not need it.
    from higgle.operations.papers import bid_comparison

    return bid_comparison.render(purchase, result, log)


def _create(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()
        raise
    return True


def _holds(path: Path, content: bytes) -> bool:
    """Whether it is this very paper. Two such workbooks differ in when they were saved."""
    if not path.is_file():
        return False
    if path.suffix != ".xlsx":
        return path.read_bytes() == content
    try:
        return _checksums(path) == _checksums(BytesIO(content))
    except BadZipFile:
        return False


def _checksums(workbook: Path | BytesIO) -> dict[str, int]:
    with ZipFile(workbook) as parts:
        return {one.filename: one.CRC for one in parts.filelist if "docProps" not in one.filename}


def _safe(text: str) -> str:
    """Its letters and digits, joined by hyphens."""
    words = "-".join(re.findall(r"[^\W_]+", text))
    return words.encode()[:_MOST_NAME_BYTES].decode(errors="ignore").rstrip("-")


def _name(*parts: str) -> str:
    return "-".join(filter(None, parts))


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write papers in {folder}: {error.strerror}. Name another folder.")
