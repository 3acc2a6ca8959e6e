"""Files that are replaced whole."""

import os
from functools import partial
from pathlib import Path
from secrets import token_hex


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
