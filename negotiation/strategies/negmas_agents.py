"""Loading NegMAS and the agents that run on it, none of which higgle itself needs.

NegMAS is AGPL, so only this imports it. The finalists of the Automated Negotiation League (ANL) of
2024 come from the `anl-agents` package.
"""

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import copy
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from io import StringIO
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from protocol.errors import InputError

STOCK = {
    "boulware": "BoulwareTBNegotiator",
    "conceder": "ConcederTBNegotiator",
    "hybrid": "HybridNegotiator",
    "linear": "LinearTBNegotiator",
    "micro": "MiCRONegotiator",
}
# Each class's module under `anl_agents.anl2024`, in the package's order for the advantage track.
FINALISTS = {
    "Shochan": "takafam.shochan",
    "UOAgent": "team_moto.uoagent",
    "AgentRenting2024": "team_renting.renting2024",
    "AntiAgent": "antiagents.antiagent",
    "HardChaosNegotiator": "team_199.hard_chaos",
    "KosAgent": "team_205.kosagent",
    "Nayesian2": "susumu.nayesian2",
    "CARCAgent": "carc.carcagent",
    "BidBot": "team_240.bidbot",
    "AgentNyan": "team_123.nyan",
}
NEEDS_TENSORFLOW = "AgentRenting2024"
# No extra can say this. With their dependencies, the two bring PyTorch, TensorFlow and Jupyter.
INSTALL_FINALISTS = "pip install --no-deps --ignore-requires-python anl==0.1.13 anl-agents==0.2.0"
# Keras 3.16 refuses to read that agent's network.
INSTALL_TENSORFLOW = "pip install tensorflow keras==3.12.0"

_NAMES = {name.lower(): name for name in (*STOCK, *FINALISTS)}


def agent_name(typed: str) -> str:
    if typed.lower() not in _NAMES:
        raise InputError(f"There is no negmas agent {typed!r}. Use {', '.join(_NAMES.values())}.")
    return _NAMES[typed.lower()]


def load_negmas() -> ModuleType:
    try:
        import negmas
    except ImportError as error:
        raise InputError(
            "The negmas negotiator needs NegMAS, which is AGPL: pip install 'higgle[negmas]'."
        ) from error
    module: ModuleType = negmas
    return module


def agent_class(name: str) -> Any:
    negmas = load_negmas()
    return getattr(negmas.sao, STOCK[name]) if name in STOCK else _finalist(name)


def new_finalist(name: str, **arguments: object) -> Any:
    """An instance that shares nothing: BidBot keeps the offers it has seen in its class's lists."""
    kind = agent_class(name)
    agent = kind(**arguments)
    for attribute, value in vars(kind).items():
        if isinstance(value, list):
            vars(agent).setdefault(attribute, copy(value))
    if name == "AgentNyan":
        _fit_once(agent)
    return agent


def _fit_once(nyan: Any) -> None:
    """It fits one curve to the same points again for each outcome, which takes it seconds."""
    fit, fitted = nyan.expected_opponent_reserved_value, dict[int, float]()

    def remembered(state: object) -> float:
        if (points := len(nyan.opponent_minimum_utils_plot)) not in fitted:
            fitted[points] = fit(state)
        return fitted[points]

    nyan.expected_opponent_reserved_value = remembered


@contextmanager
def contained(seed: int) -> Iterator[None]:
    """Seed the global generators and drop what is printed. Afterwards all is as it was."""
    import numpy as np

    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(StringIO()),
            redirect_stderr(StringIO()),
        ):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


@cache
def _finalist(name: str) -> Any:
    package = find_spec("anl_agents")
    folder = Path(package.origin).parent if package and package.origin else None
    # Looked for beside the agents, since a script called anl.py would otherwise hide it.
    platform = PathFinder.find_spec("anl", [str(folder.parent)]) if folder else None
    if folder is None or platform is None:
        raise InputError(f"{name} needs the packages of ANL 2024: {INSTALL_FINALISTS}")
    if name == NEEDS_TENSORFLOW and find_spec("tensorflow") is None:
        raise InputError(f"{name} also needs TensorFlow: {INSTALL_TENSORFLOW}")
    # The package's own `__init__` files import every agent of every year. A bare package over
    # the team's folder leaves them out.
    team, _, file = FINALISTS[name].partition(".")
    bare = ModuleType(f"higgle_anl2024_{team}")
    bare.__path__ = [str(folder / "anl2024" / team)]
    sys.modules[bare.__name__] = bare
    try:
        with contained(0):
            _import_once(platform)
            load = _import_renting if name == NEEDS_TENSORFLOW else import_module
            return getattr(load(f"{bare.__name__}.{file}"), name)
    except Exception as error:
        problem = f"Cannot load {name}: {type(error).__name__}: {error}."
        fix = INSTALL_TENSORFLOW if name == NEEDS_TENSORFLOW else INSTALL_FINALISTS
        raise InputError(f"{problem} Install the versions that it works with: {fix}") from error


def _import_once(spec: ModuleSpec) -> None:
    if spec.name in sys.modules or spec.loader is None:
        return
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[spec.name]
        raise


def _import_renting(name: str) -> ModuleType:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    module: Any = import_module(name)
    # Each instance would read the same network from disk again.
    predictor = module.ReservationValuePredictor()
    module.ReservationValuePredictor = lambda: predictor
    # It feeds the seconds that each move took to that network, so no run would repeat.
    module.time = SimpleNamespace(perf_counter=float)
    return sys.modules[name]
