"""A few runs of a sweep, read without reading the rest."""

from collections.abc import Collection

import pyarrow as pa

from higgle.research.sweeps.results import Results
from higgle.research.tables import SCHEMAS, Tables, of_runs


def rows_of(results: Results, cell: int, runs: Collection[int]) -> Tables:
    """Each table's rows for those of the runs that were played."""
    blocks = [
        block
        for block in results.manifest.blocks()
        if any(run in block for run in runs) and results.has(cell, block)
    ]
    tables = {}
    for name, schema in SCHEMAS.items():
        pieces = [of_runs(results.read(name, cell, block), runs) for block in blocks]
        tables[name] = pa.concat_tables(pieces or [schema.empty_table()])
    return tables
