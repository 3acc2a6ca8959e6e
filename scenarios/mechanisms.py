"""Who bids for a supplier under a scenario's mechanism."""

from buyer_agent.mechanisms.mechanism import Mechanism
from protocol.errors import InputError
from protocol.names import name_key
from scenarios.schema import ListingSpec, NegotiatorSpec, Scenario, SupplierSpec


def assign_negotiators(scenario: Scenario, may_hold: bool) -> Scenario:
    """The scenario with the suppliers' negotiators that its mechanism and research call for."""
    name, notices, kind = scenario.mechanism, scenario.notices, scenario.mechanism_type
    if not kind.is_auction and may_hold:
        return scenario
    if kind.is_auction and (spec := scenario.buyer.negotiator).kind == "person":
        raise InputError(
            f"{spec.where}: code runs the {name}, so the person who buys would be bound "
            "without being asked. Remove `mechanism`, or this negotiator."
        )
    if kind.is_auction and is_users_own(scenario.buyer.negotiator):
        notices += (f"Code runs the {name}, so the buyer's negotiator makes no move.",)
    mechanism = kind(*cost_range(scenario))
    bidders = max(min(scenario.buyer.shortlist, len(_listings(scenario))), 1)

    def assigned(supplier: SupplierSpec) -> SupplierSpec:
        spec = bidder(supplier.negotiator, mechanism, bidders)
        spec = spec.model_copy(update={"may_hold": may_hold})
        return supplier.model_copy(update={"negotiator": spec})

    suppliers = tuple(map(assigned, scenario.suppliers))
    return scenario.model_copy(update={"suppliers": suppliers, "notices": notices})


def cost_range(scenario: Scenario) -> tuple[int, int]:
    """The lowest and the highest cost that a supplier of the item can have, in whole cents."""
    ends = [int(end) for listing in _listings(scenario) for end in listing.cost_range]
    return min(ends, default=0), max(ends, default=0)


def is_users_own(spec: NegotiatorSpec) -> bool:
    return ":" in spec.kind or spec.kind in ("llm", "hostile", "person", "desk")


def bidder(spec: NegotiatorSpec, mechanism: Mechanism, bidders: int) -> NegotiatorSpec:
    """A built-in haggler gives way to the bidder of theory. Any other bids for itself."""
    if is_users_own(spec) or (theorys := mechanism.bidder(bidders)) is None:
        return spec
    return NegotiatorSpec(kind=theorys[0], options=theorys[1], where=spec.where)


def _listings(scenario: Scenario) -> list[ListingSpec]:
    key = name_key(scenario.item)
    return [one for s in scenario.suppliers for one in s.listings if name_key(one.item) == key]
