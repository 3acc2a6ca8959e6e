"""Who negotiates and sets prices for a market's members: for one purchase, or for good."""

from collections.abc import Callable
from functools import cache, partial

from buyer_agent.mechanisms.mechanism import Mechanism
from higgle.research.markets.traders import Shopper, Stall
from higgle.world import parties
from negotiation.hooks import HOOKS
from negotiation.llm.settings import KIND
from negotiation.never_holds import NeverHolds
from negotiation.pricing.registry import find_pricing
from negotiation.registry import Factory
from negotiation.view import Negotiator
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.mechanisms import bidder
from scenarios.population import Population


class Hiring:
    """A negotiator with any hook lasts for the whole replication. Any other is built afresh for
    each purchase, so it may keep a negotiation's state in itself.
    """

    def __init__(self, form: Population) -> None:
        self._may_hold = form.research.hold_move == "allowed"
        self._specs = {(BUYER, one.name): one.negotiator for one in form.buyers}
        self._specs |= {(SUPPLIER, one.name): one.negotiator for one in form.suppliers}
        self._factories = {key: parties.resolve(spec) for key, spec in self._specs.items()}
        # A model may pick, but it remembers nothing.
        self._lasts = {key: spec.kind != KIND for key, spec in self._specs.items()}
        rules = {one.name: one.pricing for one in form.suppliers}
        self._pricing = {
            name: find_pricing(n.kind, n.options, n.where) for name, n in rules.items()
        }
        self._bidder = cache(self._find_bidder)

    def seat_buyer(self, shopper: Shopper) -> None:
        shopper.negotiator = self._lasting(BUYER, shopper.group.name)

    def seat_supplier(self, stall: Stall) -> None:
        """The group's `pricing` comes before its negotiator's."""
        group = stall.group
        stall.negotiator = self._lasting(SUPPLIER, group.name)
        stall.pricing = self._pricing[group.name]()
        if not hasattr(stall.pricing, "set_price"):
            stall.pricing = stall.negotiator

    def for_buyer(self, shopper: Shopper) -> Factory:
        return _kept(shopper.negotiator) or self._factories[BUYER, shopper.group.name]

    def for_supplier(self, stall: Stall, mechanism: Mechanism, bidders: int) -> Factory:
        make = _kept(stall.negotiator) or self._bidder(stall.group.name, mechanism, bidders)
        return make if self._may_hold else partial(NeverHolds, make)

    def _lasting(self, side: Side, group: str) -> Negotiator | None:
        """The group's first member shows whether they all have a hook."""
        if self._lasts[side, group]:
            negotiator = self._factories[side, group]()
            if any(hasattr(negotiator, name) for name in HOOKS):
                return negotiator
            self._lasts[side, group] = False
        return None

    def _find_bidder(self, group: str, mechanism: Mechanism, bidders: int) -> Factory:
        spec = bidder(own := self._specs[SUPPLIER, group], mechanism, bidders)
        return self._factories[SUPPLIER, group] if spec is own else parties.resolve(spec)


def _kept(negotiator: Negotiator | None) -> Callable[[], Negotiator] | None:
    return None if negotiator is None else lambda: negotiator
