"""Which plugins are this user's own. Looking at somebody else's results must not run their code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from higgle.research.inputs.code import digest, plugin_file
from higgle.research.inputs.fingerprint import Files, class_sources
from scenarios.schema import Scenario


def remember(files: Files) -> None:
    """Note that the user has swept with this code, which may be edited before it is replayed."""
    for name, code in files.items():
        with suppress(OSError, RuntimeError):
            if name.endswith(".py"):
                _mark(code).parent.mkdir(parents=True, exist_ok=True)
                _mark(code).touch()


def foreign_plugins(scenario: Scenario, copies: Files, folder: Path) -> Iterator[str]:
    """Those whose code would come from the results folder, and that the user has never run."""
    parties = [scenario.buyer.negotiator, *(one.negotiator for one in scenario.suppliers)]
    catalogues = [one.catalogue for one in scenario.suppliers]
    for source in class_sources([catalogues, *([one.kind, one.options] for one in parties)]):
        if (file := plugin_file(source)) is None:
            continue
        is_outside = not file.resolve().is_relative_to(folder.resolve())
        is_file = source.endswith(".py")
        if not (_is_own(file, copies.get(source), is_outside) if is_file else is_outside):
            yield source


def _is_own(file: Path, copy: bytes | None, is_outside: bool) -> bool:
    """Whether the user has swept with the code, or has the very same where the sweep found it."""
    try:
        code = copy or file.read_bytes()
        is_at_hand = is_outside and file == file.resolve() and file.is_file()
        return _mark(code).exists() or (is_at_hand and file.read_bytes() == code)
    except (OSError, RuntimeError):
        return False


def _mark(code: bytes) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "higgle", "plugins", digest(code))
