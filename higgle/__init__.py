"""A simulator of agent-to-agent markets. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buyer_agent.mechanisms.auctions import SealedBid
    from buyer_agent.mechanisms.mechanism import Mechanism
    from higgle.api import run
    from higgle.research.sweeps.api import Sweep, sweep
    from higgle.store.result import Result
    from negotiation.view import Decision, Negotiator, Offer, View
    from protocol.errors import HiggleError, InputError
    from scenarios.load import load_scenario

__all__ = [
    "Decision",
    "HiggleError",
    "InputError",
    "Mechanism",
    "Negotiator",
    "Offer",
    "Result",
    "SealedBid",
    "Sweep",
    "View",
    "load_scenario",
    "run",
    "sweep",
]

# Each is imported on first use, so that `higgle --help` does not wait for the engine.
_HOMES = {
    "Decision": "negotiation.view",
    "HiggleError": "protocol.errors",
    "InputError": "protocol.errors",
    "Mechanism": "buyer_agent.mechanisms.mechanism",
    "Negotiator": "negotiation.view",
    "Offer": "negotiation.view",
    "Result": "higgle.store.result",
    "SealedBid": "buyer_agent.mechanisms.auctions",
    "Sweep": "higgle.research.sweeps.api",
    "View": "negotiation.view",
    "load_scenario": "scenarios.load",
    "run": "higgle.api",
    "sweep": "higgle.research.sweeps.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'higgle' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
