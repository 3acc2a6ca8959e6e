"""What tokens cost. Amounts are whole billionths of a dollar, since a token is far below a cent."""

from decimal import Decimal
from math import ceil

from msgspec import Struct

from negotiation.llm.call import Tokens

NANO_PER_USD = 10**9
STAND_IN = "stand-in"

_CACHE_READ, _CACHE_WRITE = Decimal("0.1"), Decimal("1.25")


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Decimal
    output: Decimal

    def __post_init__(self) -> None:
        if not all(rate.is_finite() and 0 <= rate < 10**6 for rate in (self.input, self.output)):
            raise ValueError("A price is dollars per million tokens, from 0 up")

    def cost_nano(self, tokens: Tokens) -> int:
        read = tokens.input + _CACHE_READ * tokens.cache_read + _CACHE_WRITE * tokens.cache_write
        return ceil((read * self.input + tokens.output * self.output) * NANO_PER_USD / 10**6)


LIST_PRICES = {
    "claude-haiku-5-5": Price(Decimal("0.10"), Decimal("0.50")),
    "claude-sonnet-5-5": Price(Decimal(2), Decimal(10)),
    "claude-opus-5-5": Price(Decimal(4), Decimal(20)),
    STAND_IN: Price(Decimal(0), Decimal(0)),
}


def to_usd(amount_nano: int) -> Decimal:
    """To the millionth, rounded up, so that no paid call looks free."""
    return Decimal(-(-amount_nano // 1000)).scaleb(-6)


def format_usd(amount: Decimal | None) -> str:
    if amount is None:
        return "price unknown"
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"
