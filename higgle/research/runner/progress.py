"""How far a sweep has got, and how long it has left."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import TextIO

from higgle.research.runner.batch import Progress

# A terminal's one line is rewritten after each chunk. A log gets a new line this often.
_LOG_SECONDS = 5


class _Meter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._began = self._shown = monotonic()
        self._resumed_at: int | None = None
        self.line_open = False

    def show(self, done: int, total: int) -> None:
        now = monotonic()
        if self._resumed_at is None:
            self._resumed_at = done
            if done:
                print(f"Resuming: {done:,} of {total:,} purchases are done.", file=self._stream)
        line = f"{done:,} of {total:,} purchases ({done / total:.0%})"
        if self._resumed_at < done < total:
            left = (now - self._began) * (total - done) / (done - self._resumed_at)
            line += f", {timedelta(seconds=round(left))} left"
        if self._stream.isatty():
            print(f"\r{line:<70}", end="", file=self._stream, flush=True)
            self.line_open = True
        elif now - self._shown >= _LOG_SECONDS:
            print(line, file=self._stream, flush=True)
            self._shown = now


@contextmanager
def show_progress(stream: TextIO | None) -> Iterator[Progress | None]:
    meter = None if stream is None else _Meter(stream)
    try:
        yield None if meter is None else meter.show
    finally:
        if meter is not None and meter.line_open:
            print(file=stream)
