"""A seller's mandate, once it is read and checked."""

from decimal import Decimal

from pydantic import BaseModel, ConfigDict


class Mandate(BaseModel):
    """One link of a chain, with all that it inherits filled in. `buyers` are names or DIDs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    expires_at: int
    actions: tuple[str, ...] = ()
    products: tuple[str, ...] = ()
    buyers: tuple[str, ...] = ()
    destinations: tuple[str, ...] = ()
    max_discount: Decimal | None = None
    max_discount_with_approval: Decimal | None = None
    approval_threshold_minor: int | None = None
    approver_roles: tuple[str, ...] = ()
    budget_minor: int | None = None
    uses: int | None = None
    where: str = ""
    """`file:line`, to begin an error message with."""
