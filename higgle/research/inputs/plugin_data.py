"""The files that plugins open as they play, such as a negotiator's weights or a catalogue's stock.

No scenario names them, so a worker notes each as it is opened, and the manifest gathers the notes.
A module that cannot be found by reading a plugin's code is noted in the same way.
"""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from hashlib import file_digest
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from higgle.research.inputs.code import OWN_PACKAGES, code_digest, is_installed, plugin_file
from negotiation.sources.passages import stamp
from protocol.errors import HiggleError

# For each plugin: a digest of each file, by its path from the plugin's folder.
PluginData = dict[str, dict[str, str]]
# A plugin, a path from its folder, and the digest with which the file was found.
Sighting = tuple[str, str, str]

# In place of a digest, for a file that is meant to change, and so is no part of the fingerprint.
LIVE = "live"

_SYSTEMS = ("/proc/", "/sys/", "/etc/", "/usr/share/zoneinfo/", sysconfig.get_path("stdlib"))


class Watch:
    """Tells which files the finished runs depend on. A file that a plugin writes is live.

    A finished run depends on what it read, and on what its plugins kept from before it. A file
    that was read only once may have been kept, as a cache or a module. One read twice was not.
    """

    def __init__(self) -> None:
        self._plugins: dict[str, str] = {}
        self._known_code: set[Path | None] = set()
        self._digests: dict[tuple[Path, tuple[int, int]], str] = {}
        self._written: set[Sighting] = set()
        self._in_this_run: set[Sighting] = set()
        self._in_finished_runs: set[Sighting] = set()
        self._any_finished = False
        # These two outlast a chunk, as what a plugin keeps does.
        self._seen: set[Sighting] = set()
        self._seen_once: set[Sighting] = set()

    def end_run(self, *, finished: bool) -> set[str]:
        """Gives the plugins that read something for the first time."""
        read, self._in_this_run = self._in_this_run, set()
        new = read - self._seen
        self._seen |= new
        self._seen_once -= read
        if finished:
            self._any_finished = True
            self._in_finished_runs |= read
        else:
            self._seen_once |= new
        return {source for source, name, _ in new if (source, name, LIVE) not in self._written}

    def take_sightings(self) -> set[Sighting]:
        """At the end of a chunk."""
        sources = self._plugins.values() if self._any_finished else ()
        kept = {one for one in self._seen_once if one[0] in sources}
        self._seen_once -= kept
        return self._written | self._in_finished_runs | kept

    @contextmanager
    def over(self, sources: set[str], modules: Iterable[str]) -> Iterator["Watch"]:
        self._written, self._in_finished_runs, self._any_finished = set(), set(), False
        self._digests = {}
        self._known_code = set(map(plugin_file, {*sources, *modules}))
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
            if frame.f_code is _digest.__code__:
                return
            frame = frame.f_back
        if frame is not None:
            # What a hook raises, the plugin's own `open` would raise.
            with suppress(OSError, ValueError):
                path = Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))
                self._note(frame.f_code.co_filename, path, writes)

    def _note(self, plugin: str, path: Path, writes: bool) -> None:
        if path.suffix == ".pyc" and not writes:
            # An import looks for the compiled module first, and may never open its source.
            path = Path(source_from_cache(str(path)))
        if path in self._known_code or not _is_data(path):
            return
        key = self._plugins[plugin], os.path.relpath(path, Path(plugin).parent)
        if writes:
            self._written.add((*key, LIVE))
        elif path.is_file() or not path.exists():
            if (version := (path, stamp(path))) not in self._digests:
                self._digests[version] = _digest(path)
            self._in_this_run.add((*key, self._digests[version]))


def watching(sources: set[str], modules: Iterable[str]) -> AbstractContextManager[Watch]:
    """The watch for one chunk, over these plugins. `modules` are in the fingerprint already."""
    return (_process_watch() if sources else Watch()).over(sources, modules)


def gathered(known: PluginData, sightings: set[Sighting], names: Mapping[str, str]) -> PluginData:
    """Raises if a file was seen in two states. `names` gives a moved plugin's name in `known`."""
    data = {source: dict(files) for source, files in known.items()}
    for source, name, digest in sorted(sightings, key=lambda one: (one[2] != LIVE, one)):
        files = data.setdefault(names.get(source, source), {})
        if digest == LIVE:
            files[name] = LIVE
        elif files.setdefault(name, digest) not in (digest, LIVE):
            raise HiggleError(
                f"The job stopped, because {_change(source, name)} since it began. The finished "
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
    """higgle has its own digests, and a name that begins with a dot is for keys and settings."""
    is_own = path.suffix == ".py" and str(path).startswith(_own_folders())
    is_code = is_own or "__pycache__" in path.parts or ".pyc" in path.suffixes
    is_systems = str(path).startswith(_SYSTEMS) or is_installed(path)
    return not (is_code or is_systems or path.name.startswith("."))


@cache
def _own_folders() -> tuple[str, ...]:
    return tuple(f"{file.parent}{os.sep}" for file in map(plugin_file, OWN_PACKAGES) if file)


def _path(source: str, name: str) -> Path:
    return Path(os.path.normpath((plugin_file(source) or Path()).parent / name))


def _change(source: str, name: str) -> str:
    return f"{_path(source, name)}, which {source} reads, has changed"


def _digest(path: Path) -> str:
    """Empty for a file that is not there, since a plugin that looks for one notices that too."""
    try:
        if path.suffix == ".py":
            return code_digest(path.read_bytes())
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
