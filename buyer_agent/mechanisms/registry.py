"""Mechanisms by name: the built-in ones, and those of installed distributions."""

from buyer_agent.mechanisms.auctions import DoubleAuction, ReverseAuction, SealedBid
from buyer_agent.mechanisms.haggling import Haggling
from buyer_agent.mechanisms.mechanism import Mechanism
from buyer_agent.mechanisms.posted import PostedPrice
from negotiation.registry import load_class
from protocol.entry_points import find_installed, plain_name
from protocol.errors import InputError

GROUP = "higgle.mechanisms"

BUILT_IN: dict[str, type[Mechanism]] = {
    "haggle": Haggling,
    **{one.name: one for one in (ReverseAuction, SealedBid, DoubleAuction, PostedPrice)},
}


def find_mechanism(name: str) -> type[Mechanism]:
    """Raises `InputError` for a name that nothing has, or a class that is no mechanism."""
    if (built_in := BUILT_IN.get(plain_name(name))) is not None:
        return built_in
    installed = find_installed(GROUP, name, "mechanism", BUILT_IN)
    found = load_class(installed.reference, "reach", "negotiations")
    if not (isinstance(found, type) and issubclass(found, Mechanism)):
        raise InputError(f"The mechanism {installed} must extend higgle.Mechanism.")
    return found
