"""From a user's file to its table, whatever the format, separator or sheet."""

from pathlib import Path

from protocol.errors import InputError
from scenarios.problems import printable, quoted
from scenarios.tables import delimited
from scenarios.tables.header import Header, Vocabulary, find_header
from scenarios.tables.workbook import FORMATS, read_sheets

_UNREAD_FORMATS = (".xlsb", ".numbers", ".pdf")


def open_table(path: Path, sheet: str | None, vocabulary: Vocabulary) -> Header:
    """The file's header, from whose `table.rows` the rest is read. Nothing needs closing.

    With no true header it is the likeliest row, of which `Vocabulary.positions` says what is wrong.
    """
    headers = find_headers(path, sheet, vocabulary)
    true = list(filter(vocabulary.is_header, headers))
    if len(true) > 1:
        sheets = ", ".join(quoted(header.table.sheet) for header in true)
        raise InputError(
            f"{true[0].table.file}: several sheets hold such a table: {sheets}. "
            "Name one as 'sheet'."
        )
    return true[0] if true else max(headers, key=lambda header: header.likeness)


def find_headers(path: Path, sheet: str | None, vocabulary: Vocabulary) -> list[Header]:
    """The true or likeliest header of each sheet that is not empty. There is at least one."""
    file = printable(str(path))
    if path.suffix.casefold() in _UNREAD_FORMATS:
        raise InputError(f"{file}: this format is not read. Save it as xlsx or CSV.")
    if path.suffix.casefold() in FORMATS:
        found = (find_header(table, vocabulary) for table in read_sheets(path, sheet))
        headers = [header for header in found if header]
    elif sheet:
        raise InputError(f"{file}: only a workbook has sheets. Remove 'sheet'.")
    else:
        headers = _headers_of_csv(path, vocabulary)
    if not headers:
        usual = (vocabulary.usual[key].replace(";", ",") for key in vocabulary.required)
        example = ",".join(titles.partition(",")[0].capitalize() for titles in usual)
        raise InputError(f"{file}: this is empty. It needs a header, such as {example}.")
    return headers


def _headers_of_csv(path: Path, vocabulary: Vocabulary) -> list[Header]:
    headers, errors = [], []
    for table in delimited.readings(path):
        try:
            header = find_header(table, vocabulary)
        except InputError as error:  # the wrong separator can make good quoting look broken
            errors.append(error)
            continue
        if header and vocabulary.is_header(header):
            return [header]
        headers += [header] if header else []
    if errors and not any(header.likeness[0] for header in headers):
        raise errors[0]
    return headers
