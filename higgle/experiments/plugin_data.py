"""The files that plugins open as they play, such as a negotiator's weights or a catalogue's stock.

No scenario names them, so a worker notes each as it is opened, and the manifest gathers the notes.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

from higgle.experiments.code import is_installed, plugin_file
from negotiation.sources.folder import stamp
from protocol.errors import HiggleError

# For each plugin: a digest of each file, by its path from the plugin's folder.
PluginData = dict[str, dict[str, str]]
# A plugin, a path from its folder, and the digest with which the file was found.
Sighting = tuple[str, str, str]

# In place of a digest, for a file that is meant to change, and so is no part of the fingerprint.
LIVE = "live"

_SYSTEMS = ("/proc/", "/sys/", "/etc/", sysconfig.get_path("stdlib"))


class Watch:
    """A file is live if a plugin writes it, or if a catalogue read it and then gave no answer."""

    def __init__(self) -> None:
        self.sightings: set[Sighting] = set()
        self._plugins: dict[str, str] = {}
        self._stamps: dict[tuple[str, str], tuple[int, int]] = {}
        self._in_this_run: set[tuple[str, str]] = set()

    def begin_run(self) -> None:
        self._in_this_run.clear()

    def excuse(self, catalogues: set[str]) -> None:
        self.sightings |= {(*key, LIVE) for key in self._in_this_run if key[0] in catalogues}

    @contextmanager
    def over(self, sources: set[str]) -> Iterator["Watch"]:
        self.sightings, self._stamps = set(), {}
        self._plugins = {str(plugin_file(source)): source for source in sources}
        try:
            yield self
        finally:
            self._plugins = {}

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            name, writes = arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        elif event == "os.rename":
            name, writes = arguments[1], True
        else:
            return
        if not self._plugins or isinstance(name, int):
            return
        frame: Any = sys._getframe()
        while frame is not None and frame.f_code.co_filename not in self._plugins:
            frame = frame.f_back
        if frame is not None:
            # What a hook raises, the plugin's own `open` would raise.
            with suppress(OSError, ValueError):
                path = Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))
                self._note(frame.f_code.co_filename, path, writes)

    def _note(self, plugin: str, path: Path, writes: bool) -> None:
        if not _is_data(path):
            return
        key = self._plugins[plugin], os.path.relpath(path, Path(plugin).parent)
        self._in_this_run.add(key)
        if writes:
            self.sightings.add((*key, LIVE))
        elif (path.is_file() or not path.exists()) and self._stamps.get(key) != (
            now := stamp(path)
        ):
            # Stamped first, since reading the file comes back here.
            self._stamps[key] = now
            self.sightings.add((*key, _digest(path)))


def watching(sources: set[str]) -> AbstractContextManager[Watch]:
    """The watch for one chunk, over these plugins' files or modules."""
    return (_process_watch() if sources else Watch()).over(sources)


def gathered(known: PluginData, sightings: set[Sighting], names: Mapping[str, str]) -> PluginData:
    """Raises if a file was seen in two states. `names` gives a moved plugin's name in `known`."""
    data = {source: dict(files) for source, files in known.items()}
    for source, name, digest in sorted(sightings, key=lambda one: (one[2] != LIVE, one)):
        files = data.setdefault(names.get(source, source), {})
        if digest == LIVE:
            files[name] = LIVE
        elif files.setdefault(name, digest) not in (digest, LIVE):
            raise HiggleError(
                f"The sweep stopped, because {_change(source, name)} since it began. The finished "
                "runs are kept. Undo that to carry on, or give --out a new folder."
            )
    return data


def changed_data(known: PluginData, moved: Mapping[str, str]) -> Iterator[str]:
    """Each file that is no longer as it was. `moved` gives a plugin's new path."""
    for old, files in known.items():
        source = moved.get(old, old)
        for name, digest in files.items():
            if digest != LIVE and _digest(_path(source, name)) != digest:
                yield _change(source, name)


@cache
def _process_watch() -> Watch:
    """An audit hook cannot be removed, so there is one, which idles between chunks."""
    watch = Watch()
    sys.addaudithook(watch.audit)
    return watch


def _is_data(path: Path) -> bool:
    """Code has digests of its own, and a name that begins with a dot is for keys and settings."""
    is_code = path.suffix == ".py" or "__pycache__" in path.parts
    is_systems = str(path).startswith(_SYSTEMS) or is_installed(path)
    return not (is_code or is_systems or path.name.startswith("."))


def _path(source: str, name: str) -> Path:
    return Path(os.path.normpath((plugin_file(source) or Path()).parent / name))


def _change(source: str, name: str) -> str:
    return f"{_path(source, name)}, which {source} reads, has changed"


def _digest(path: Path) -> str:
    """Empty for a file that is not there, since a plugin that looks for one notices that too."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
