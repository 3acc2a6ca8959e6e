"""The two seats of a purchase: where a scenario fills each, and what each takes of the surplus."""

from higgle.research.statistics.figures import FIGURES, Figure
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.schema import Scenario

PATHS = {BUYER: "buyer.negotiator", SUPPLIER: "suppliers.*.negotiator"}
OTHER: dict[Side, Side] = {BUYER: SUPPLIER, SUPPLIER: BUYER}

# Both are over the surplus that was possible, so a missed deal counts as nothing for either.
_POSSIBLE = FIGURES["surplus_share"].below
SHARES = {
    BUYER: FIGURES["surplus_share"],
    SUPPLIER: Figure("share", FIGURES["supplier_surplus"].above, _POSSIBLE),
}


def require_haggling(scenario: Scenario, purpose: str) -> None:
    if scenario.mechanism_type.is_auction:
        raise InputError(
            f"A {scenario.mechanism} has no haggling to {purpose}. Set mechanism to haggle."
        )
