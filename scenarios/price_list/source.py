"""How a scenario names its price lists, and answers the questions about them."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from protocol.money import MAX_QUANTITY
from scenarios import limits
from scenarios.amounts import DecimalMark
from scenarios.dates import DateOrder
from scenarios.reader import FileValue, Reader, many, table
from scenarios.references import FILE
from scenarios.schema import DEFAULT_NEGOTIATOR, Currency, Negotiator
from scenarios.sections import FileSection, section
from scenarios.terms import TermOptions
from scenarios.values import MARK, NAME, RATIO, count


class Columns(FileSection):
    """Which header of the price list holds what, where the headers are not usual ones."""

    name: str | None = None
    """The supplier's name."""
    item: str | None = None
    """What the row prices."""
    sku: tuple[str, ...] = ()
    """Part numbers, by which an item is also found."""
    price: str | None = None
    """The price for one of the row's units."""
    tiers: Annotated[dict[int, str], table(count(1, MAX_QUANTITY), NAME)] = {}
    """For each quantity, the column with the price from there up."""
    bidders: tuple[str, ...] = ()
    """Columns of prices, each headed by a supplier's name."""
    cost: str | None = None
    """The supplier's cost per unit."""
    currency: str | None = None
    """The row's currency."""
    unit: str | None = None
    """What the row sells, such as a box."""
    pack_size: str | None = None
    """How much is in what the row sells."""
    price_per: str | None = None
    """How many, or how much, the price is for."""
    multiple: str | None = None
    """It is sold in multiples of this many."""
    min_quantity: str | None = None
    """The fewest units that get the row's price."""
    max_quantity: str | None = None
    """The most units that get the row's price."""
    min_order: str | None = None
    """The least that an order may come to."""
    stock: str | None = None
    """Units in stock."""
    status: tuple[str, ...] = ()
    """Whether the row may be bought from."""
    valid_from: str | None = None
    """The first day of the price."""
    valid_until: str | None = None
    """The last day of the price."""
    date: tuple[str, ...] = ()
    """The day of a past purchase; the first of these that has one."""
    shipping: tuple[str, ...] = ()
    """Flat charges per order."""
    free_shipping_from: str | None = None
    """The value of an order that is shipped free."""
    delivery_days: str | None = None
    """Days from order to delivery."""
    discount_percent: str | None = None
    """A percentage off the price."""
    discount_amount: str | None = None
    """An amount off the price."""
    tax_percent: str | None = None
    """A percentage added to the price."""
    tax_amount: str | None = None
    """An amount of tax added to the price."""
    surcharge: tuple[str, ...] = ()
    """Amounts added to the price of each unit, such as a deposit."""


class _FileSettings(FileSection):
    name: str | None = None
    """The supplier, for a file that has no supplier column."""
    sheet: str | None = None
    """Which sheet of a workbook to read; all that have prices if left out."""
    columns: Columns = Columns()
    """Needed unless the headers are usual."""
    ignore: tuple[str, ...] = ()
    """Columns that do not bear on this purchase."""
    statuses: dict[str, bool] = {}
    """For each status, whether a row with it may be bought from."""
    currency: Currency | None = None
    """The currency of amounts that show none; the scenario's if left out."""
    tax: Decimal | None = None
    """The rate to add to prices that neither include tax nor give a rate."""
    decimal: Annotated[DecimalMark | None, MARK] = None
    """The decimal mark, for numbers such as 1,250."""
    dates: DateOrder | None = None
    """The order of dates such as 03/04/2027."""


class PriceFile(_FileSettings):
    """One file. What it leaves out is as given beside `from`."""

    file: Annotated[Path, FILE.typed_as("from")]
    """A CSV, xlsx, xls or ods file."""


def _read_file(entry: FileValue) -> Any:
    is_path = isinstance(entry.node.value, str)
    return PriceFile(file=FILE.read(entry)) if is_path else _DESCRIBED.read(entry)


_DESCRIBED = section(PriceFile)
_FILE = Reader(_read_file, lambda: {"anyOf": [FILE.schema(), _DESCRIBED.schema()]})
_FILES = many(_FILE, limits.MAX_PRICE_LISTS, if_empty="name a file, as in 'from: prices.csv'.")


class PriceList(_FileSettings):
    """Suppliers from price lists, bid tabulations or purchase histories."""

    sources: Annotated[tuple[PriceFile, ...], _FILES.typed_as("from")]
    """A CSV, xlsx, xls or ods file, or a list of files, each with its own keys if it needs them."""
    exclude: tuple[str, ...] = ()
    """Suppliers to leave out."""
    cost_ratio: Annotated[Decimal | None, RATIO] = None
    """Cost over price, where one price is all there is; 0.8 if left out, and 1 in a history."""
    as_of: date | None = None
    """The day to judge dates from; today if left out, and for a history its newest date."""
    recent_days: Annotated[int, count(1, 36_500)] = 365
    """How far back a history's purchases count."""
    negotiator: Negotiator = DEFAULT_NEGOTIATOR
    """For all of them; adaptive if left out."""
    terms: TermOptions = {}
    """The options that all of them allow, such as payment_terms, and what each costs them."""

    @property
    def files(self) -> list[PriceFile]:
        shared = self.model_fields_set & _FileSettings.model_fields.keys()
        return [
            one.model_copy(update={k: getattr(self, k) for k in shared - one.model_fields_set})
            for one in self.sources
        ]
