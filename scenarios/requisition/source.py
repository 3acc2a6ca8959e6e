"""How a scenario names its requisition."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from scenarios.amounts import DecimalMark
from scenarios.references import FILE
from scenarios.sections import FileSection
from scenarios.values import MARK


class RequisitionColumns(FileSection):
    """Which header of the requisition holds what."""

    item: tuple[str, ...] = ()
    """What to buy. Several columns, such as a name and a size, are joined by spaces."""
    part_number: str | None = None
    """Finds the item in a list that names it otherwise."""
    quantity: str | None = None
    """How many."""
    unit: str | None = None
    """What the quantity counts and the prices are for."""
    reservation_price: str | None = None
    """Per unit; the limit that the negotiator knows."""
    hard_cap: str | None = None
    """Per unit, landed; the limit that only code knows."""
    currency: str | None = None
    """The row's currency."""
    status: str | None = None
    """Whether the row is to be bought."""
    need_by: str | None = None
    """The last day for delivery."""
    po_number: str | None = None
    """The buyer's own reference for the order."""
    destination: str | None = None
    """Where the order goes."""


class Requisition(FileSection):
    """The lines of an order, in a file."""

    file: Annotated[Path, FILE.typed_as("from")]
    """A CSV, xlsx, xls or ods file."""
    sheet: str | None = None
    """Which sheet of a workbook to read."""
    columns: RequisitionColumns = RequisitionColumns()
    """Needed unless the headers are usual."""
    ignore: tuple[str, ...] = ()
    """Columns that change neither what is bought nor a limit, whatever their headers suggest."""
    decimal: Annotated[DecimalMark | None, MARK] = None
    """The decimal mark, for numbers such as 1,250."""
    cap_margin: Decimal | None = None
    """How far the hard cap is above the reservation price, for a row that has only one of them."""
