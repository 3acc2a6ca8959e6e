"""A simulator of agent-to-agent markets. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buyer_agent.mechanisms.auctions import SealedBid
    from buyer_agent.mechanisms.mechanism import Mechanism
    from directory.listing import Listing
    from higgle.api import run
    from higgle.research.environments.api import env, market_env
    from higgle.research.markets.api import MarketResults, market
    from higgle.research.sweeps.api import Sweep, sweep
    from higgle.store.result import Result
    from negotiation.hooks import Dealing, PriceView
    from negotiation.strategies.trained import TrainedNegotiator, TrainedPricing
    from negotiation.view import Decision, Negotiator, Offer, View
    from protocol.errors import HiggleError, InputError
    from scenarios.load import load_scenario

__all__ = [
    "Dealing",
    "Decision",
    "HiggleError",
    "InputError",
    "Listing",
    "MarketResults",
    "Mechanism",
    "Negotiator",
    "Offer",
    "PriceView",
    "Result",
    "SealedBid",
    "Sweep",
    "TrainedNegotiator",
    "TrainedPricing",
    "View",
    "env",
    "load_scenario",
    "market",
    "market_env",
    "run",
    "sweep",
]

# Each is imported on first use, so that `higgle --help` does not wait for the engine.
_HOMES = {
    "Dealing": "negotiation.hooks",
    "Decision": "negotiation.view",
    "HiggleError": "protocol.errors",
    "InputError": "protocol.errors",
    "Listing": "directory.listing",
    "MarketResults": "higgle.research.markets.api",
    "Mechanism": "buyer_agent.mechanisms.mechanism",
    "Negotiator": "negotiation.view",
    "Offer": "negotiation.view",
    "PriceView": "negotiation.hooks",
    "Result": "higgle.store.result",
    "SealedBid": "buyer_agent.mechanisms.auctions",
    "Sweep": "higgle.research.sweeps.api",
    "TrainedNegotiator": "negotiation.strategies.trained",
    "TrainedPricing": "negotiation.strategies.trained",
    "View": "negotiation.view",
    "env": "higgle.research.environments.api",
    "load_scenario": "scenarios.load",
    "market": "higgle.research.markets.api",
    "market_env": "higgle.research.environments.api",
    "run": "higgle.api",
    "sweep": "higgle.research.sweeps.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'higgle' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
