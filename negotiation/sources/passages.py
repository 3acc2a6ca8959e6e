"""The passages of a folder that are marked as shareable. No other passage leaves this file."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from protocol.errors import InputError
from protocol.text import clean

MAX_FILES = 20_000
MAX_FOLDER_BYTES = 100_000_000
SUFFIXES = (".md", ".markdown", ".txt", ".csv", ".tsv")

_MARK = re.compile(
    r"\[ ?(?:(share?able)|private|internal|confidential|not share?able) ?\]", re.IGNORECASE
)
_HEADING = re.compile(r"#{1,6}(?!\d)")
_UNDERLINE = re.compile(r"[-=_*]{3,}$")
_BULLET = re.compile(r"(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(
    ("no", "n", "false", "0", ""), False
)


class Passage(Struct, frozen=True):
    """`file` is relative to the folder, and `title` is the heading above, or the file's name."""

    file: str
    line: int
    title: str
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def list_files(folder: Path) -> dict[str, tuple[int, int]]:
    """Each source file, with its size and the time of its last change."""
    if not folder.is_dir():
        raise InputError(f"{clean(str(folder))} is not a folder. Name the folder of your sources.")
    files = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.suffix.lower() in SUFFIXES and "/." not in f"/{name}" and path.is_file():
            files[name] = stamp(path)
        if len(files) > MAX_FILES:
            break
    if len(files) > MAX_FILES or sum(size for size, _ in files.values()) > MAX_FOLDER_BYTES:
        raise InputError(
            f"{clean(str(folder))} is over the limit of {MAX_FILES:,} files or "
            f"{MAX_FOLDER_BYTES // 10**6} MB. Leave out what this purchase does not need."
        )
    return files


def stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def shareable_passages(folder: Path, file: str) -> list[Passage]:
    from bs4 import UnicodeDammit  # slow to import, and most jobs have no sources

    path = folder / file
    try:
        content = path.read_bytes()
        text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        lines = (text or "").splitlines() if content else []
        parse = _rows if path.suffix.lower() in (".csv", ".tsv") else _paragraphs
        return list(parse(file, clean(re.sub(r"[-_]", " ", path.stem)).capitalize(), lines))
    except (OSError, csv.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{clean(str(path))}: cannot be read: {cause}.") from error


def _paragraphs(file: str, title: str, lines: list[str]) -> Iterator[Passage]:
    """A shareable heading covers what follows, as far as the next heading or private mark."""
    heading: set[bool] = set()
    for number, block in _blocks(lines):
        marks = {bool(shareable) for shareable in _MARK.findall(block)}
        text = clean(_MARK.sub("", block).replace("**", "").lstrip("# "), len(block))
        if _HEADING.match(block):
            heading, title = marks, text
        elif False in marks:
            heading.discard(True)
        elif text and marks | heading == {True}:
            yield Passage(file, number, title, text)


def _blocks(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each heading, list item and paragraph, with the number of its first line."""
    block: list[str] = []
    start = 0
    for number, line in enumerate([*map(str.strip, lines), ""], 1):
        if _UNDERLINE.match(line):
            # It makes a heading of the lines above, or rules off a section.
            yield start, f"# {' '.join(block)}"
            block = []
            continue
        bullet = _BULLET.match(line)
        if block and (not line or bullet or _HEADING.match(line) or _HEADING.match(block[0])):
            yield start, " ".join(block)
            block = []
        if line:
            start = start if block else number
            block.append(line[bullet.end() :] if bullet else line)


def _rows(file: str, title: str, lines: list[str]) -> Iterator[Passage]:
    """Only the `text` cell is a passage. The row's prices and names stay private."""
    header = _header(lines)
    if header is None:
        return
    start, separator, names = header
    if "text" not in names:
        raise InputError(f"{clean(file)}:{start}: add a column named text, with what to quote.")
    rows = csv.reader(
        (line + "\n" for line in lines[start:]),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    for row in rows:
        cells = {name: clean(cell, len(cell)) for name, cell in zip(names, row, strict=False)}
        answer, line = cells.get("shareable", "").lower(), start + rows.line_num
        if answer not in _ANSWERS and answer != "shareable":
            raise InputError(f"{clean(file)}:{line}: shareable is {answer!r:.40}. Write yes or no.")
        if _ANSWERS.get(answer) and cells.get("text"):
            yield Passage(file, line, cells.get("title") or title, cells["text"])


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    for number, line in enumerate(lines, 1):
        for separator in ",;\t|" if "shareable" in line.lower() else "":
            [row] = csv.reader([line], delimiter=separator, skipinitialspace=True)
            names = [clean(name).lower() for name in row]
            if "shareable" in names and len(names) > 1:
                return number, separator, names
    return None
