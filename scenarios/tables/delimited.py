"""The rows of a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from protocol.errors import InputError
from scenarios.files import decode, read_bytes
from scenarios.limits import MAX_CSV_BYTES
from scenarios.problems import printable
from scenarios.tables.sheet import Row, Sheet, check_extent

_SEPARATORS = ",;\t|"


def readings(path: Path) -> Iterator[Sheet]:
    """The file split by each separator in turn. The right one is the one that shows a header."""
    file = printable(str(path))
    text = decode(read_bytes(path, MAX_CSV_BYTES))
    if "\0" in text:
        raise InputError(f"{file}: this is not a text file. Save it as CSV (UTF-8) or xlsx.")
    lines = io.StringIO(text, newline="")
    check_extent(file, max(text.count("\n"), text.count("\r")), 0)
    declared = re.match(r'"?sep=([^\w\r\n"])', text, re.IGNORECASE)
    for separator in declared[1] if declared else _SEPARATORS:
        lines.seek(0)
        yield Sheet(file, _rows(lines, separator, file))


def _rows(lines: io.StringIO, separator: str, file: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, start = 1, 0
    try:
        for cells in reader:
            check_extent(file, line, len(cells))
            # A cell may wrap over lines, but an unclosed quote would swallow whole rows in
            # the same way. Only then are the rules of quoting applied strictly.
            if reader.line_num > line:
                lines.seek(start)
                next(csv.reader(lines, reader.dialect, strict=True))
            line, start, first_line = reader.line_num + 1, lines.tell(), line
            yield first_line, cells
    except csv.Error as error:
        raise InputError(
            f"{file}:{line}: not valid CSV: {error}. Close or remove the quote left open here."
        ) from error
