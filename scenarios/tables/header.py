"""Finding a table's header, below any title, and which column holds what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

from protocol.names import name_key
from scenarios.amounts import names_currency
from scenarios.document import key_form
from scenarios.limits import MAX_HEADER_ROW, MAX_NAME_LENGTH
from scenarios.problems import quoted, refuse, suggest
from scenarios.tables.sheet import Row, Sheet


@dataclass(frozen=True)
class Header:
    """A row that may be the header, with the columns that could hold each field."""

    table: Sheet
    """Its `rows` go on from below the header."""
    line: int
    cells: list[str]
    candidates: dict[str, list[int]]
    above: tuple[Row, ...] = ()
    """The title and notes. If this is only the likeliest header, every row that was tried."""

    @property
    def where(self) -> str:
        return self.table.where(self.line)

    @property
    def likeness(self) -> tuple[int, int]:
        return sum(map(bool, self.candidates.values())), sum(map(bool, self.cells))


@dataclass(frozen=True)
class Vocabulary:
    """The headers of one kind of table. Letter case, punctuation and a currency do not count."""

    usual: Mapping[str, str]
    """Each field's headers, parted by commas. Those after a semicolon count only where none
    before it is found: with `supplier, vendor; name`, a Vendor goes before a Name."""
    required: tuple[str, ...]
    """The fields by which a row is known to be the header."""
    named: Mapping[str, str] = field(default_factory=dict)
    """The header that the user gave for a field, under `columns`."""

    def is_header(self, header: Header) -> bool:
        return all(header.candidates[key] for key in self.required)

    def candidates(self, titles: list[str]) -> dict[str, list[int]]:
        found = {key: positions_of(wanted, titles) for key, wanted in self.named.items()}
        taken = {position for positions in found.values() for position in positions}
        free = ["" if at in taken else spelling(title) for at, title in enumerate(titles)]
        for key, usual in self.usual.items():
            if key not in found:
                ranks = ([at for at, one in enumerate(free) if one in r] for r in _ranks(usual))
                found[key] = next(filter(None, ranks), [])
        return found

    def positions(self, header: Header) -> dict[str, int]:
        """The column of each field that the table has. A doubt is an error, never a guess."""
        faults = (self.fault(header, key) for key in header.candidates)
        refuse([f"{header.where}: {fault}" for fault in faults if fault])
        return {key: found[0] for key, found in header.candidates.items() if found}

    def fault(self, header: Header, key: str) -> str:
        found = header.candidates[key]
        titles = [title for title in header.cells if title]
        if len(found) > 1:
            rivals = [header.cells[position] for position in found]
            fix = f"Choose one, as in columns: {{{key}: {quoted(rivals[0])}}}."
            if len(set(map(name_key, rivals))) == 1:
                fix = "Rename all but one."
            return f"the {key} could be in {' or '.join(map(quoted, rivals[:5]))}. {fix}"
        if not found and (named := self.named.get(key)):
            return f"there is no column {quoted(named)}. {suggest(named, titles)}"
        if not found and key in self.required:
            return (
                f"no column is clearly the {key}. Name it, as in columns: {{{key}: HEADER}}. "
                f"{suggest('', titles)}"
            )
        return ""


def find_header(table: Sheet, vocabulary: Vocabulary) -> Header | None:
    """The first row to have the required fields, else the likeliest. Rows to it are used up."""
    filled = ((line, cells) for line, cells in table.rows if any(map(str.strip, cells)))
    likeliest = None
    above: list[Row] = []
    for line, cells in islice(filled, MAX_HEADER_ROW):
        table.merged.clear()  # A tall title is not a value of the rows that it spans.
        titles = [" ".join(cell.split()) for cell in cells]
        header = Header(table, line, titles, vocabulary.candidates(titles), tuple(above))
        if vocabulary.is_header(header):
            return header
        if likeliest is None or header.likeness > likeliest.likeness:
            likeliest = header
        above.append((line, titles))
    return likeliest and replace(likeliest, above=tuple(above))


def positions_of(wanted: str, titles: list[str]) -> list[int]:
    """The columns that a header typed by the user stands for: the closest spellings there are."""
    for form in (name_key, lambda title: "".join(words(title)), spelling):
        target = name_key(wanted) if form is name_key else "".join(words(wanted))
        if found := [at for at, title in enumerate(titles) if target and form(title) == target]:
            return found
    return []


def words(title: str) -> list[str]:
    """A header's words and signs, without letter case or punctuation."""
    return re.findall(r"[a-z]{1,2}\$|[^\W_]+|[^\w.,:*/()\[\]]", key_form(title[:MAX_NAME_LENGTH]))


def spelling(title: str) -> str:
    """The form in which a header is compared with the usual ones."""
    return "".join(word for word in words(title) if not names_currency(word))


@lru_cache(maxsize=256)
def _ranks(usual: str) -> list[set[str]]:
    return [{"".join(words(one)) for one in rank.split(",")} - {""} for rank in usual.split(";")]
