"""The ways to reach a price, and who bids for a supplier in each."""

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.schema import Listing, NegotiatorSpec, Scenario, Supplier, Uniform

_BIDDERS = "negotiation.strategies.bidders"


def assign_negotiators(scenario: Scenario, may_hold: bool) -> Scenario:
    """The scenario with the suppliers' negotiators that its mechanism and research call for."""
    mechanism, notices = scenario.mechanism, scenario.notices
    if mechanism == "haggle" and may_hold:
        return scenario
    if mechanism != "haggle" and (spec := scenario.buyer.negotiator).kind == "person":
        raise InputError(
            f"{spec.where}: code runs the {mechanism}, so the person who buys would be bound "
            "without being asked. Remove `mechanism`, or this negotiator."
        )
    if mechanism != "haggle" and is_users_own(scenario.buyer.negotiator):
        notices += (f"Code runs the {mechanism}, so the buyer's negotiator is not asked.",)
    costs_minor = cost_range(scenario)
    bidders = max(min(scenario.buyer.shortlist, len(_listings(scenario))), 1)

    def assigned(supplier: Supplier) -> Supplier:
        spec = bidder(supplier.negotiator, mechanism, costs_minor, bidders)
        spec = spec.model_copy(update={"may_hold": may_hold})
        return supplier.model_copy(update={"negotiator": spec})

    suppliers = tuple(map(assigned, scenario.suppliers))
    return scenario.model_copy(update={"suppliers": suppliers, "notices": notices})


def cost_range(scenario: Scenario) -> tuple[int, int]:
    """The lowest and the highest cost that a supplier of the item can have."""
    costs = [listing.cost for listing in _listings(scenario)]
    lows = [cost.low_minor if isinstance(cost, Uniform) else cost for cost in costs]
    highs = [cost.high_minor if isinstance(cost, Uniform) else cost for cost in costs]
    return min(lows, default=0), max(highs, default=0)


def is_users_own(spec: NegotiatorSpec) -> bool:
    return ":" in spec.kind or spec.kind in ("llm", "hostile", "person", "desk")


def bidder(
    spec: NegotiatorSpec, mechanism: str, costs_minor: tuple[int, int], bidders: int
) -> NegotiatorSpec:
    """A built-in haggler gives way to the bidder of theory. Any other bids for itself."""
    if mechanism == "haggle" or is_users_own(spec):
        return spec
    if mechanism == "reverse-auction":
        return NegotiatorSpec(kind=f"{_BIDDERS}:ClockBidder", where=spec.where)
    low, high = costs_minor
    options: dict[str, float] = {"highest_minor": high, "share": 1 / bidders}
    if mechanism == "double-auction":
        # Two thirds of the cost and a quarter of the range, as Chatterjee and Samuelson have it.
        options = {"highest_minor": low + round(3 * (high - low) / 4), "share": 1 / 3}
    return NegotiatorSpec(kind=f"{_BIDDERS}:SealedBidder", options=options, where=spec.where)


def _listings(scenario: Scenario) -> list[Listing]:
    key = name_key(scenario.item)
    return [one for s in scenario.suppliers for one in s.listings if name_key(one.item) == key]
