"""Who must approve a deal, how long they have, and which budget pays for it."""

from msgspec import Struct

DEFAULT_LIFETIME_SECONDS = 72 * 3600


class SharedBudget(Struct, frozen=True):
    """Every purchase in one ledger that gives this name draws on the same money."""

    name: str
    """The budget's name."""
    limit_minor: int
    """The most that all those purchases may cost together."""


class ApprovalPolicy(Struct, frozen=True):
    """Above the second threshold, two people must approve. With no `roles`, any role may rule."""

    second_threshold_minor: int | None = None
    roles: tuple[str, ...] = ()
    lifetime_seconds: int = DEFAULT_LIFETIME_SECONDS
    shared_budget: SharedBudget | None = None
