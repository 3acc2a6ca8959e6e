"""How a scenario names its price list."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from scenarios.amounts import DecimalMark
from scenarios.references import FILE
from scenarios.schema import DEFAULT_NEGOTIATOR, Negotiator
from scenarios.sections import FileSection
from scenarios.values import MARK, RATIO


class Columns(FileSection):
    """Which header of the price list holds what."""

    name: str | None = None
    """The supplier's name."""
    item: str | None = None
    """What the row prices."""
    price: str | None = None
    """The price per unit."""
    cost: str | None = None
    """The supplier's cost per unit."""
    stock: str | None = None
    """Units in stock."""
    shipping: str | None = None
    """A flat charge per order."""
    delivery_days: str | None = None
    """Days from order to delivery."""
    currency: str | None = None
    """The row's currency."""


class PriceList(FileSection):
    """Suppliers from a price list or a purchase history."""

    file: Annotated[Path, FILE.typed_as("from")]
    """A CSV or xlsx file."""
    sheet: str | None = None
    """Which sheet of a workbook to read."""
    columns: Columns | None = None
    """Needed unless the headers are usual."""
    exclude: tuple[str, ...] = ()
    """Suppliers to leave out."""
    cost_ratio: Annotated[Decimal | None, RATIO] = None
    """Cost over price, where one row is all there is; 0.8 if left out."""
    decimal: Annotated[DecimalMark | None, MARK] = None
    """The decimal mark, for numbers such as 1,250."""
    negotiator: Negotiator = DEFAULT_NEGOTIATOR
    """For all of them; adaptive if left out."""
