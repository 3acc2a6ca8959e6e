"""How commands speak: JSON, plain lines and tables.

Text is cleaned on its way out, and never read as markup, whoever wrote it.
"""

import os
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

from protocol.errors import HiggleError
from protocol.text import clean


def say(line: str = "") -> None:
    _write(_printable(line))


def warn(message: str, label: str = "Note") -> None:
    lines = [_printable(line) for line in f"{label}: {message}".split("\n")]
    print("\n".join(lines), file=sys.stderr)


def say_result(json: bool, document: object, *lines: str) -> None:
    """The document for a program, or else the lines for a person."""
    if json:
        say_json(document)
    else:
        for line in lines:
            say(line)


def say_list(
    json: bool,
    found: Sequence[Any],
    columns: Sequence[str],
    empty: str,
    rows: Sequence[Sequence[str]] = (),
) -> None:
    """All that was found as JSON, or else a table. With no `rows`, the `columns` are its keys."""
    if found and not json:
        by_key = (["" if one[key] is None else str(one[key]) for key in columns] for one in found)
        say_table([columns, *(rows or by_key)])
    else:
        say_result(json, found, empty)


def say_fields(fields: Iterable[tuple[str, str]]) -> None:
    say_table(list(fields))


def say_table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> None:
    """Columns padded with spaces, and never cut short, so that ids can be copied.

    Those whose numbers are in `right` hold figures, and are set to the right.
    """
    from rich.cells import cell_len

    cells = [[clean(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            cell.rjust(w) if n in right else cell + " " * (w - cell_len(cell))
            for n, (cell, w) in enumerate(zip(row, widths, strict=True))
        ]
        _write("  ".join(padded).rstrip())


def say_json(document: object) -> None:
    import json

    import msgspec

    # ASCII escapes keep control and direction characters off a terminal.
    _write(json.dumps(msgspec.to_builtins(document), indent=2))


def quietly() -> AbstractContextManager[object]:
    """Around users' code: what a plugin prints must not land inside the JSON."""
    return redirect_stdout(sys.stderr)


def is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def _write(text: str) -> None:
    """A reader that has gone, as `head` does, must not stop a purchase half way."""
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise HiggleError(f"Cannot write the output: {error.strerror}.") from error


def _printable(line: str) -> str:
    indent = len(line) - len(line.lstrip(" "))
    return " " * indent + clean(line)
