"""From the name of a negotiator in a scenario to something that builds one."""

import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from functools import lru_cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from negotiation.failures import failure_from
from negotiation.people.advised import Advised
from negotiation.people.seats import PERSON, person_factory
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend, Generated
from negotiation.strategies.hostile import Hostile
from negotiation.strategies.mixed import Mixed
from negotiation.strategies.negmas_adapter import Negmas
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Conceder, Holder, TimeBased, Walker
from negotiation.view import Negotiator
from protocol.errors import InputError
from protocol.signing import hash_bytes

Factory = Callable[[], Negotiator]

BUILT_IN: dict[str, type[Negotiator]] = {
    "adaptive": Adaptive,
    "advised": Advised,
    "blend": Blend,
    "boulware": Boulware,
    "conceder": Conceder,
    "generated": Generated,
    "holder": Holder,
    "hostile": Hostile,
    "linear": TimeBased,
    "micro": Micro,
    "mixed": Mixed,
    "negmas": Negmas,
    "time-based": TimeBased,
    "tit-for-tat": TitForTat,
    "walker": Walker,
}


_given_files: ContextVar[Mapping[str, bytes]] = ContextVar("given_files")


@contextmanager
def files_from(code_by_path: Mapping[str, bytes]) -> Iterator[None]:
    """Take these plugin files as given, on a machine that lacks them or after they have changed."""
    token = _given_files.set(code_by_path)
    try:
        yield
    finally:
        _given_files.reset(token)


def find_negotiator(kind: str, options: Mapping[str, Any], where: str) -> Factory:
    """`kind` is a built-in's name, `file.py:Class` or `package.module:Class`."""
    prefix = f"{where}: " if where else ""
    try:
        return _plugin(kind, options) if ":" in kind else _built_in(kind, options)
    except InputError as error:
        raise InputError(f"{prefix}{error}") from error


def _built_in(kind: str, options: Mapping[str, Any]) -> Factory:
    name = "-".join(kind.lower().replace("_", " ").split())
    if name == "llm":
        from negotiation.llm.negotiator import model_factory

        return model_factory(options, lambda strategy: find_negotiator(strategy, {}, ""))
    if name == PERSON:
        return person_factory(options)
    if name not in BUILT_IN:
        near = "".join(f" Did you mean {match}?" for match in get_close_matches(name, BUILT_IN, 1))
        raise InputError(
            f"There is no negotiator called {kind!r}.{near} "
            f"Use one of {', '.join(BUILT_IN)}, llm, person, desk, or file.py:Class."
        )
    factory: Factory = partial(msgspec.convert, dict(options), BUILT_IN[name], strict=False)
    try:
        factory()
    except msgspec.ValidationError as error:
        raise InputError(f"Check the options of the {name} negotiator: {error}.") from error
    return factory


def _plugin(kind: str, options: Mapping[str, Any]) -> Factory:
    return partial(load_class(kind, "decide", "view"), **options)


def load_class(reference: str, method: str, argument: str) -> Callable[..., Any]:
    """The class at `file.py:Class` or `package.module:Class`, which must have this method."""
    source, _, name = reference.rpartition(":")
    try:
        if source.endswith(".py"):
            code = _given_files.get({}).get(source) or Path(source).read_bytes()
            module = _run_file(source, code)
        else:
            module = importlib.import_module(source)
    except ImportError as error:
        raise InputError(
            f"Cannot load {source}: {error}. A plugin file imports only installed packages. "
            "Put code of several files on PYTHONPATH, and name it as package.module:Class."
        ) from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"Cannot load {source}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {source}: {failure_from(error)}") from error
    plugin: Callable[..., Any] | None = getattr(module, name, None)
    if plugin is None or not callable(getattr(plugin, method, None)):
        raise InputError(f"{source} needs a class {name} with a method {method}(self, {argument}).")
    return plugin


@lru_cache(maxsize=256)
def _run_file(path: str, code: bytes) -> ModuleType:
    """Keyed by content, so that a notebook picks up an edited file."""
    module = ModuleType(f"higgle_plugin_{hash_bytes(path.encode() + code)}")
    module.__file__ = path
    # Dataclasses and pickle look a class's module up by name.
    sys.modules[module.__name__] = module
    exec(compile(code, path, "exec"), module.__dict__)
    return module
