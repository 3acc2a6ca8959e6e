"""From the name of a negotiator in a scenario to something that builds one."""

import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from inspect import iscoroutinefunction
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import msgspec

from negotiation.client_seat import CLIENT, ClientSeat
from negotiation.failures import failure_from
from negotiation.isolation import Isolated, PluginThread, time_limit
from negotiation.people.advised import Advised
from negotiation.people.seats import PERSON, person_factory
from negotiation.plugin import Plugin, hooks_of
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend, Generated
from negotiation.strategies.hostile import Hostile
from negotiation.strategies.mixed import Mixed
from negotiation.strategies.negmas_adapter import Negmas
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.strangers.stranger import Stranger
from negotiation.strategies.talk import Bluffing, Candour, Listening, Talk, Talker
from negotiation.strategies.time_based import Boulware, Conceder, Holder, TimeBased, Walker
from negotiation.view import Negotiator, NegotiatorFailure
from protocol.entry_points import Installed, find_installed, plain_name
from protocol.errors import InputError
from protocol.signing import hash_bytes
from protocol.withheld import withhold

Factory = Callable[[], Negotiator]
_T = TypeVar("_T")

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
    "stranger": Stranger,
    "time-based": TimeBased,
    "tit-for-tat": TitForTat,
    "walker": Walker,
}
# Each adds talk, or an ear for it, to the negotiator that its option `strategy` names.
TALKERS: dict[str, type[Talk]] = {"bluffer": Bluffing, "candid": Candour, "listener": Listening}
GROUP = "higgle.negotiators"

_SPEAK_FOR_THEMSELVES = ("llm", PERSON, "desk")
_NAMES = (*BUILT_IN, *TALKERS, *_SPEAK_FOR_THEMSELVES)
_SEVERAL_FILES = (
    "A plugin file imports only installed packages. "
    "Put code of several files on PYTHONPATH, and name it as package.module:Class."
)

_given_files: ContextVar[Mapping[str, bytes]] = ContextVar("given_files")


@contextmanager
def files_from(code_by_path: Mapping[str, bytes]) -> Iterator[None]:
    """Take these plugin files as given, on a machine that lacks them or after they have changed."""
    token = _given_files.set(code_by_path)
    try:
        yield
    finally:
        _given_files.reset(token)


def find_negotiator(
    kind: str, options: Mapping[str, Any], where: str, *, isolated: bool = False
) -> Factory:
    """`kind` is a built-in's name, an installed one, `file.py:Class` or `package.module:Class`.

    An `isolated` plugin runs off the event loop, under a time limit. A batch job has its own.
    """
    if kind == CLIENT:
        return ClientSeat
    prefix = f"{where}: " if where else ""
    try:
        if ":" in kind:
            return _plugin(kind, kind, options, isolated)
        if (name := plain_name(kind)) in _NAMES:
            return _built_in(name, options, isolated)
        return _installed(_find_installed(kind), options, isolated)
    except (InputError, NegotiatorFailure) as error:
        raise InputError(f"{prefix}{error}") from error


def reference_of(kind: str) -> str:
    """An installed negotiator's `package.module:Class`. Any other kind is returned as it is."""
    return kind if ":" in kind or plain_name(kind) in _NAMES else _find_installed(kind).reference


def mover_of(kind: str, options: Mapping[str, Any]) -> str:
    """The kind that picks the moves, which for a talker is its strategy."""
    is_talker = plain_name(kind) in TALKERS
    return mover_of(str(options.get("strategy", Talk().strategy)), {}) if is_talker else kind


def _find_installed(kind: str) -> Installed:
    return find_installed(GROUP, kind, "negotiator", [*_NAMES, "file.py:Class"])


def _built_in(name: str, options: Mapping[str, Any], isolated: bool) -> Factory:
    if name == "llm":
        from negotiation.llm.negotiator import model_factory

        return model_factory(options, lambda kind: find_negotiator(kind, {}, "", isolated=isolated))
    if name == PERSON:
        return person_factory(options)
    if name in TALKERS:
        make_talk = checked_options(name, options, TALKERS[name])
        if plain_name(strategy := make_talk().strategy) in _SPEAK_FOR_THEMSELVES:
            raise InputError(f"The strategy of a {name} must be a coded negotiator or a plugin.")
        return partial(Talker, make_talk, find_negotiator(strategy, {}, "", isolated=isolated))
    if name not in BUILT_IN:
        raise InputError(f"Write it as `{name}`, and as a supplier's own negotiator.")
    return checked_options(name, options, BUILT_IN[name])


def checked_options(
    name: str, options: Mapping[str, Any], kind: type[_T], what: str = "negotiator"
) -> Callable[[], _T]:
    """What builds a built-in with these options, which are tried now."""
    factory: Callable[[], _T] = partial(msgspec.convert, dict(options), kind, strict=False)
    try:
        factory()
    except msgspec.ValidationError as error:
        names = ", ".join(getattr(kind, "__struct_encode_fields__", ())) or "none"
        problem = f"Check the options of the {name} {what}: {error}."
        raise InputError(f"{problem} It has {names}.") from error
    return factory


def _installed(found: Installed, options: Mapping[str, Any], isolated: bool) -> Factory:
    try:
        return _plugin(str(found), found.reference, options, isolated)
    except InputError as error:
        raise InputError(
            f"The negotiator {found.name}, from {found.distribution}, is broken. {error}"
        ) from error


def _plugin(label: str, reference: str, options: Mapping[str, Any], isolated: bool) -> Factory:
    load = partial(load_class, reference, "decide", "view")
    seconds = time_limit() if isolated else None
    plugin: Any = PluginThread(label, seconds).call(load, "to load") if seconds else load()
    is_async, hooks = iscoroutinefunction(plugin.decide), hooks_of(plugin, label)
    make = partial(Plugin, label, partial(plugin, **options))
    return partial(Isolated, label, make, seconds, is_async, hooks) if seconds else make


def load_class(reference: str, method: str, argument: str) -> Callable[..., Any]:
    """The class at `file.py:Class` or `package.module:Class`, which must have this method."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise InputError(f"Cannot load {reference}: name it as package.module:Class.")
    withhold()
    try:
        if source.endswith(".py"):
            code = _given_files.get({}).get(source) or Path(source).read_bytes()
            module = _run_file(source, code)
        else:
            module = importlib.import_module(source)
    except ImportError as error:
        fix = _SEVERAL_FILES if source.endswith(".py") else "Install it, or put it on PYTHONPATH."
        raise InputError(f"Cannot load {reference}: {error}. {fix}") from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"Cannot load {reference}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {reference}: {failure_from(error)}") from error
    plugin: Callable[..., Any] | None = getattr(module, name, None)
    if plugin is None or not callable(getattr(plugin, method, None)):
        fix = " To set prices alone, name it as a supplier group's `pricing`."
        problem = f"{source} needs a class {name} with a method {method}(self, {argument})."
        raise InputError(problem + fix * hasattr(plugin, "set_price"))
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
