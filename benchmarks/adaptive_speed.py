"""What an offer costs in a sweep with the adaptive buyer, over its cost with a fixed tactic."""

from time import process_time

from higgle.research.runner.job import Chunk
from higgle.research.runner.play import play_chunk
from higgle.research.statistics.intervals import mean
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob
from higgle.research.tables import to_parquet

REPEATS, RUNS = 6, 100


def seconds_per_offer(cell):
    """All that a sweep's worker does for one chunk."""
    start = process_time()
    played = play_chunk(Chunk(SweepJob, 0, cell, 0, range(RUNS)))
    for table in played.tables.values():
        to_parquet(table)
    return (process_time() - start) / len(played.tables["offers"])


for rounds in (20, 50):
    cells = build_cells("panel", {"buyer.negotiator": ["adaptive", "linear"]}, {"rounds": rounds})
    # The first pair warms up.
    _, *pairs = [[seconds_per_offer(cell) for cell in cells] for _ in range(REPEATS + 1)]
    ratio = mean([adaptive / fixed for adaptive, fixed in pairs])
    print(f"{rounds} rounds: {ratio.value:.2f} times [{ratio.low:.2f}, {ratio.high:.2f}]")
