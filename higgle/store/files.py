"""Files that are replaced whole, and the console's versioned ones in the state folder."""

import os
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import TypeVar

from msgspec import DecodeError, Struct, json

from higgle.store.upgrade import in_lines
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
        return json.decode(in_lines(content), type=shape)
    except FileNotFoundError:
        return shape()
    except OSError as error:
        raise HiggleError(f"Cannot read {path}: {error.strerror}.") from error
    except (DecodeError, UnicodeDecodeError) as error:
        raise HiggleError(f"{path} is damaged ({error}). Restore it, or delete it.") from error


def write_file(path: Path, content: Versioned) -> None:
    write_whole(path, json.format(json.encode(content)))


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write all of it or nothing: a crash or a full disk leaves the old file as it was."""
    # Parquet readers pass over a name that begins with a dot.
    draft = path.with_name(f".{path.name}.{token_hex(4)}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
