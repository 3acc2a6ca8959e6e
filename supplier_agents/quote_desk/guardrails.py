"""Every cap and band of the desk. A desk file may change them, and nothing else defines them."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from protocol.money import MAX_QUANTITY


class Band(Struct, frozen=True):
    """Both ends are inside."""

    low: Decimal
    high: Decimal

    def holds(self, share: Decimal) -> bool:
        return self.low <= share <= self.high

    def __str__(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"


class Guardrails(Struct, frozen=True, kw_only=True):
    """A cost is a share of the list price, and a margin is a share of the quoted price."""

    steps: Annotated[int, Meta(ge=1, le=1000)] = 30
    max_discount: Decimal = Decimal("0.40")
    max_quantity: Annotated[int, Meta(ge=1, le=MAX_QUANTITY)] = 500
    pricer_cost: Decimal = Decimal("0.65")
    target_margin: Band = Band(Decimal("0.18"), Decimal("0.35"))
    iterations: Annotated[int, Meta(ge=1, le=100)] = 5
    tokens: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    critic_cost: Decimal = Decimal("0.75")
    safe_margin: Band = Band(Decimal("0.07"), Decimal("0.50"))
    reprices: Annotated[int, Meta(ge=0, le=100)] = 2
    reprice_step: Decimal = Decimal("0.005")
    revisions: Annotated[int, Meta(ge=0, le=100)] = 3


def margin(discount: Decimal, cost: Decimal) -> Decimal:
    return 1 - cost / (1 - discount)


def discount_for(margin: Decimal, cost: Decimal) -> Decimal:
    return 1 - cost / (1 - margin)


def percent(share: Decimal) -> str:
    """Exact for any share that a person would type, and otherwise to a hundredth of a point."""
    places = 4 if share == round(share, 6) else 2
    return f"{share * 100:.{places}f}".rstrip("0").rstrip(".") + "%"
