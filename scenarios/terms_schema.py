"""Terms beyond price, and a supplier's policy, once they are read and checked."""

from decimal import Decimal

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Option(_Frozen):
    """Its worth to a buyer or its cost to a supplier: an amount, or a share of the list value."""

    name: str
    amount_minor: int = 0
    share: Decimal = Decimal(0)
    charge_minor: int = 0
    destinations: tuple[str, ...] = ()


class Promotion(_Frozen):
    discount: Decimal
    stacks: bool = False


class Policy(_Frozen):
    min_margin: Decimal = Decimal(0)
    max_discount: Decimal | None = None
    max_discount_with_approval: Decimal | None = None
    destinations: tuple[str, ...] = ()
    promotions: dict[str, Promotion] = {}


class BuyerLine(_Frozen):
    item: str
    quantity: int
    reservation_price_minor: int
    hard_cap_minor: int
