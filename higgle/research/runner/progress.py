"""How far a job has got, and how long it has left."""

from collections.abc import Callable
from datetime import timedelta
from time import monotonic
from typing import Self, TextIO

# Told the runs played and the runs in all, at the start and after each chunk.
Progress = Callable[[int, int], None]

# A terminal's one line is rewritten after each chunk. A log gets a new line this often.
_LOG_SECONDS = 5


class ProgressLine:
    """A `Progress` that writes to a stream. As a context manager, it ends a line left open."""

    def __init__(self, stream: TextIO, unit: str) -> None:
        self._stream, self._unit = stream, unit
        self._began = self._shown = monotonic()
        self._resumed_at: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._resumed_at is not None and self._stream.isatty():
            print(file=self._stream)

    def __call__(self, done: int, total: int) -> None:
        now, line = monotonic(), f"{done:,} of {total:,} {self._unit}"
        if self._resumed_at is None:
            self._resumed_at = done
            if done:
                print(f"Resuming: {line} are done.", file=self._stream)
        line += f" ({done / total:.0%})"
        if self._resumed_at < done < total:
            left = (now - self._began) * (total - done) / (done - self._resumed_at)
            line += f", {timedelta(seconds=round(left))} left"
        if self._stream.isatty():
            print(f"\r{line:<70}", end="", file=self._stream, flush=True)
        elif now - self._shown >= _LOG_SECONDS:
            print(line, file=self._stream, flush=True)
            self._shown = now
