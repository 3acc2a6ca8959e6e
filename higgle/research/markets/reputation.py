"""Reputations, which all buyers share: slow to earn, quick to lose, and mended by time."""

from collections.abc import Iterable, Sequence

from higgle.research.markets.traders import Stall
from negotiation.trust import INITIAL_TRUST
from scenarios.population import Population

# How far a kept deal moves a reputation, for each unit that a breach does.
_KEPT_DEAL = 0.25

# A supplier, and the trust that a buyer was left with by a breach, or None after a kept deal.
Report = tuple[Stall, float | None]


def update(listed: Iterable[Stall], reports: Sequence[Report], form: Population) -> None:
    """At a period's end, so that every buyer in it has seen the same reputations."""
    weight = form.reputation_weight
    for stall in listed:
        stall.reputation += form.forgiveness * max(INITIAL_TRUST - stall.reputation, 0)
    for stall, trust in reports:
        if trust is None:
            stall.reputation += _KEPT_DEAL * weight * (1 - stall.reputation)
        else:
            stall.reputation -= weight * max(stall.reputation - trust, 0)
