"""The console's own files in the state folder: versioned, private, and replaced whole."""

import os
from pathlib import Path
from tempfile import mkstemp
from typing import TypeVar

from msgspec import DecodeError, Struct, json

from protocol.errors import HiggleError

FORMAT = 1


class Versioned(Struct):
    format: int = FORMAT


_T = TypeVar("_T", bound=Versioned)


def read_file(path: Path, shape: type[_T]) -> _T:
    """A file that is not there yet is an empty one."""
    try:
        content = path.read_bytes()
        if (found := json.decode(content, type=Versioned).format) > FORMAT:
            raise HiggleError(
                f"{path} has format {found}, and this higgle reads formats up to {FORMAT}. "
                "Upgrade higgle."
            )
        return json.decode(content, type=shape)
    except FileNotFoundError:
        return shape()
    except OSError as error:
        raise HiggleError(f"Cannot read {path}: {error.strerror}.") from error
    except (DecodeError, UnicodeDecodeError) as error:
        raise HiggleError(f"{path} is damaged ({error}). Restore it, or delete it.") from error


def write_file(path: Path, content: Versioned) -> None:
    """A crash or a full disk leaves the old file as it was. `mkstemp` makes it owner-only."""
    descriptor, draft = mkstemp(dir=path.parent, prefix=path.name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(json.format(json.encode(content)))
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
