"""Reading a user's file, within a limit of size."""

from pathlib import Path

from protocol.errors import InputError
from scenarios.limits import MEGABYTE
from scenarios.problems import printable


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
