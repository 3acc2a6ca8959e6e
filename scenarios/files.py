"""Finding and reading a user's file, within a limit of size."""

import os
from pathlib import Path

from protocol.errors import InputError
from scenarios.limits import MEGABYTE
from scenarios.problems import printable


def find_source(source: str | Path, bundled: Path, noun: str) -> Path:
    """A user's file, or else the one of that name in the `bundled` folder."""
    # Unlike pathlib's, these functions answer for any string, however long or odd.
    path = os.path.expanduser(source)  # noqa: PTH111
    is_folder = os.path.isdir(path)  # noqa: PTH112
    if os.path.exists(path) and not is_folder:  # noqa: PTH110
        return Path(path)
    if path in (names := sorted(one.stem for one in bundled.glob("*.yaml"))):
        return bundled / f"{path}.yaml"
    raise InputError(
        f"{printable(path)}: {'this is a folder' if is_folder else 'there is no such file'}. "
        f"Give a {noun} file, or a bundled name: {', '.join(names)}."
    )


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        if (size := path.stat().st_size) > limit_bytes:
            raise too_large(path, limit_bytes)
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            content = file.read((size or limit_bytes) + 1)
    except OSError as error:
        raise InputError(f"{printable(str(path))}: cannot be read: {error.strerror}.") from error
    if len(content) > limit_bytes:
        raise too_large(path, limit_bytes)
    return content


def too_large(path: Path, limit_bytes: int, state: str = "") -> InputError:
    return InputError(
        f"{printable(str(path))}: larger{state} than the limit of {limit_bytes // MEGABYTE} MB. "
        "Leave out what this purchase does not need."
    )


def decode(content: bytes) -> str:
    if content.isascii():  # as most files are, and bs4 takes longer to import than they to read
        return content.decode()
    from bs4 import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
