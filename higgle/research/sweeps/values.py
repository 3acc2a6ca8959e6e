"""Lists of values as they are typed on a command line."""

import re
from collections.abc import Iterable, Iterator

from protocol.errors import InputError
from scenarios.problems import printable, quoted

# A quote opens a string only where a YAML value can begin, so "Bob's" is plain text.
_TOKEN = re.compile(r"""(?:^|(?<=[\s,+:\[{]))(?:"(?:[^"\\]|\\.)*+"|'[^']*+')|.""", re.DOTALL)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_STRAY_THOUSANDS = re.compile(r"0\d\d(?:\.\d+)?")


def read_vary(options: Iterable[str]) -> dict[str, list[str]]:
    """`PATH=A,B`. Naming a path again adds to its values."""
    vary: dict[str, list[str]] = {}
    for option in options:
        path, equals, text = (part.strip() for part in option.partition("="))
        if not (equals and path):
            raise InputError(
                f"--vary {printable(option)}: write it as PATH=A,B, "
                "as in buyer.reservation_price=88,94."
            )
        vary.setdefault(path, []).extend(read_values(text, f"--vary {printable(path)}"))
    for path, values in vary.items():
        refuse_repeats(values, f"--vary {printable(path)}")
    return vary


def read_values(text: str, where: str) -> list[str]:
    """Commas part values, except in brackets or quotes, or in `8,500, 9,000`."""
    if len(spaced := split(text, ", ")) > 1 and not any(
        len(split(_THOUSANDS.sub("", piece), ",")) > 1 for piece in spaced
    ):
        values = spaced
    else:
        values = split(text, ",")
    values = values if values[-1] or len(values) == 1 else values[:-1]
    if not all(values):
        raise InputError(f"{where}: a value is missing. Write them as in 88,94.")
    if any(map(_STRAY_THOUSANDS.fullmatch, values)):
        raise InputError(
            f"{where}: in {quoted(text)} a comma could part values or thousands. "
            "Leave out the commas of thousands, as in 8000,9000."
        )
    return values


def refuse_repeats(values: list[str], where: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(
                f"{where}: {quoted(value)} is given twice. "
                "If a comma marks thousands, leave it out, as in 8500,9500."
            )
        seen.add(value)


def split(text: str, separator: str) -> list[str]:
    starts = list(_separators(text, separator))
    ends = zip([-len(separator), *starts], [*starts, len(text)], strict=True)
    return [text[start + len(separator) : end].strip() for start, end in ends]


def _separators(text: str, separator: str) -> Iterator[int]:
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0 and text.startswith(separator, token.start()):
            yield token.start()
