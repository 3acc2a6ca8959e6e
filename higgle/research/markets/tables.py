"""A market's tables, each declared by its row. docs/markets.md describes the columns."""

from types import NoneType, UnionType
from typing import Any, get_args

import pyarrow as pa
from msgspec import Struct
from msgspec.structs import fields

from higgle.research.markets.traders import Book
from higgle.research.tables import in_whole, schema, spoken_schemas


class PurchaseRow(Struct, kw_only=True, gc=False):
    period: int
    turn: int
    buyer: str
    group: str
    quantity: int
    value_minor: int
    outcome: str
    deal: bool
    supplier: str | None
    unit_price_minor: int | None
    total_minor: int | None
    cost_minor: int | None
    reneged: bool
    shown: int
    asked: list[str]
    positions: list[int]
    offers: list[str]
    chosen: str | None
    search_cost_minor: int
    shortage: float
    model_calls: int
    model_cost: float | None


class ListingRow(Struct, kw_only=True, gc=False):
    """A supplier's `Book` for the period follows."""

    period: int
    supplier: str
    group: str
    list_price_minor: int
    stock: int | None
    sponsored: bool
    reputation: float


class PeriodRow(Struct, kw_only=True, gc=False):
    period: int
    suppliers: int
    entered: int
    left: int
    purchases: int
    deals: int
    reneged: int
    asked: int
    demand: int
    units: int
    paid_minor: int
    value_minor: int
    cost_minor: int
    best_gains_minor: int
    off_band_minor: int
    search_cost_minor: int
    fixed_cost_minor: int
    placement_minor: int
    competitive_low_minor: int | None
    competitive_high_minor: int | None
    mean_list_price_minor: float | None
    concentration: float | None


class AgentRow(Struct, gc=False):
    """Its `Book` for the whole replication follows."""

    side: str
    name: str
    group: str
    limit_minor: int
    entered: int | None = 1
    left: int | None = None
    reputation: float | None = None


class RunRow(Struct, kw_only=True, gc=False):
    seed: int
    failed: int
    first_failure: str
    outcomes: dict[str, int]
    concentration: float | None
    final_concentration: float | None
    model_calls: int
    model_cost: float | None


_TYPES: dict[Any, pa.DataType] = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    list[int]: pa.list_(pa.int64()),
    list[str]: pa.list_(pa.string()),
    dict[str, int]: pa.map_(pa.string(), pa.int64()),
}


def _schema_of(*parts: type[Struct]) -> pa.Schema:
    def column(kind: Any) -> pa.DataType:
        (plain,) = set(get_args(kind)) - {NoneType} if type(kind) is UnionType else (kind,)
        return _TYPES[plain]

    return schema(**{one.name: column(one.type) for part in parts for one in fields(part)})


_SPOKEN = spoken_schemas(period=pa.int64(), buyer=pa.string())
SCHEMAS = {
    **{name: in_whole(columns) for name, columns in _SPOKEN.items()},
    "purchases": _schema_of(PurchaseRow),
    "listings": _schema_of(ListingRow, Book),
    "periods": _schema_of(PeriodRow),
    "agents": _schema_of(AgentRow, Book),
    "runs": _schema_of(RunRow),
}
