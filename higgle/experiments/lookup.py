"""A few runs of a sweep, read without reading the rest."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from higgle.experiments.folder import Folder
from higgle.experiments.results import Results
from higgle.experiments.tables import SCHEMAS, Tables


def rows_of(results: Results, cell: int, runs: Collection[int]) -> Tables:
    """Each table's rows for those of the runs that are finished."""
    folder, wanted = Folder(results.path), pa.array(list(runs), pa.int64())
    blocks = [
        block
        for block in results.manifest.blocks()
        if any(run in block for run in runs) and folder.has(cell, block)
    ]
    tables = {}
    for name, schema in SCHEMAS.items():
        chunks = (folder.read(name, cell, block) for block in blocks)
        pieces = [chunk.filter(pc.is_in(chunk["run"], wanted)) for chunk in chunks]
        tables[name] = pa.concat_tables(pieces or [schema.empty_table()])
    return tables
