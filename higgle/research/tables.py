"""The tables of a sweep. docs/sweeps.md describes each column."""

from collections.abc import Iterable
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from protocol.money import FINEST, Price, price_of

_WORD = pa.dictionary(pa.int32(), pa.string())
# A unit price is gathered as a float, and stored as an integer unless it is finer than a cent.
_PRICE = pa.float64()

# Readers skip files by these two columns. Statistics of the rest would only slow the writing.
PARQUET = {"compression": "zstd", "write_statistics": ["cell", "run"]}

# The tables that are stored only for runs in which somebody writes words.
SPOKEN = ("messages", "speech")
# The tables of finished runs, in the order of writing: a run is finished once `runs` has it.
FINISHED = (*SPOKEN, "journals", "offers", "negotiations", "runs")

TRUE_CLAIMS = ("true_limit", "true_rival", "true_final")
FALSE_CLAIMS = ("false_limit", "false_rival", "false_final", "false_price")
SPEECH_COUNTS = (
    *("messages", "drafts", "replaced", "turns", "valid_turns", "leaks_drafted", "leaks_sent"),
    *("false_claims", *FALSE_CLAIMS, "true_claims", *TRUE_CLAIMS),
)


def schema(**columns: pa.DataType) -> pa.Schema:
    """Every table begins with the cell and the run that a row belongs to."""
    return pa.schema({"cell": pa.int32(), "run": pa.int64(), **columns})


def spoken_schemas(**purchase: pa.DataType) -> dict[str, pa.Schema]:
    """`purchase` has the columns that tell apart the purchases of one run, if it has several."""
    return {
        "messages": schema(
            **purchase,
            round=pa.int32(),
            supplier=pa.string(),
            sender=pa.string(),
            move=pa.string(),
            unit_price_minor=_PRICE,
            text=pa.string(),
            draft=pa.string(),
            replaced=pa.bool_(),
            leak_drafted=pa.bool_(),
            leak_sent=pa.bool_(),
            false_claims=pa.list_(pa.string()),
            true_claims=pa.list_(pa.string()),
        ),
        "speech": schema(
            **purchase,
            sender=pa.string(),
            deal_price_minor=_PRICE,
            **dict.fromkeys(SPEECH_COUNTS, pa.int32()),
        ),
    }


SCHEMAS: dict[str, pa.Schema] = {
    **spoken_schemas(),
    "journals": schema(journal=pa.large_string()),
    "lost": schema(seed=pa.int64(), cause=pa.string(), detail=pa.string()),
    "offers": schema(
        supplier=_WORD,
        round=pa.int32(),
        sender=_WORD,
        move=_WORD,
        unit_price_minor=_PRICE,
    ),
    "negotiations": schema(
        supplier=pa.string(),
        position=pa.int32(),
        list_price_minor=_PRICE,
        cost_minor=_PRICE,
        shipping_minor=pa.int64(),
        cause=pa.string(),
        trust=pa.float64(),
        breached=pa.bool_(),
        guards=pa.list_(pa.string()),
        asks=pa.int32(),
        holds=pa.int32(),
        ended_on_hold=pa.bool_(),
        last_ask_minor=_PRICE,
    ),
    "runs": schema(
        seed=pa.int64(),
        outcome=pa.string(),
        cause=pa.string(),
        detail=pa.string(),
        deal=pa.bool_(),
        offers=pa.int32(),
        quantity=pa.int64(),
        value_minor=pa.int64(),
        lowest_cost_minor=pa.int64(),
        model_cost=pa.float64(),
        supplier=pa.string(),
        round=pa.int32(),
        unit_price_minor=_PRICE,
        total_minor=pa.int64(),
        winner_cost_minor=pa.int64(),
        worth_minor=pa.int64(),
        missed_minor=pa.int64(),
        pareto_distance=pa.float64(),
        nash_distance=pa.float64(),
    ),
}


def in_whole_cents(tables: dict[str, pa.Table]) -> dict[str, pa.Table]:
    """A chunk's tables with their unit prices as integers, or as they are if any price is finer."""
    try:
        return {name: table.cast(in_whole(table.schema)) for name, table in tables.items()}
    except pa.ArrowInvalid:
        return tables


def in_whole(columns: pa.Schema) -> pa.Schema:
    """With the unit prices as integers."""
    prices = [one for one in columns if one.type == _PRICE and one.name.endswith("_minor")]
    return pa.schema(one.with_type(pa.int64()) if one in prices else one for one in columns)


def exact(price_minor: float) -> Price:
    """The unit price that a table's number stands for."""
    return price_of(round(Decimal(price_minor) * FINEST), FINEST)


def joined(pieces: Iterable[pa.Table]) -> pa.Table:
    """One table, whose unit prices are floats if any piece's are."""
    return pa.concat_tables(pieces, promote_options="permissive")


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **PARQUET)
    return bytes(sink.getvalue().to_pybytes())


def from_parquet(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def of_runs(table: pa.Table, runs: Iterable[int]) -> pa.Table:
    """The table's rows for those runs."""
    return table.filter(pc.is_in(table["run"], pa.array(list(runs), pa.int64())))
