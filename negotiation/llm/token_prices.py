"""What tokens cost. Amounts are whole billionths of a dollar, since a token is far below a cent."""

import re
from datetime import UTC, datetime
from decimal import ROUND_UP, Decimal
from functools import cache
from math import ceil
from typing import TYPE_CHECKING

from msgspec import Struct

from negotiation.llm.call import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

NANO_PER_USD = 10**9
STAND_IN = "stand-in"

_CACHE_READ, _CACHE_WRITE = Decimal("0.1"), Decimal("1.25")
_SNAPSHOT = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest)$")


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """A user's own price, in US dollars for a million tokens."""

    input: Decimal
    output: Decimal

    def __post_init__(self) -> None:
        if not all(rate.is_finite() and 0 <= rate < 10**6 for rate in (self.input, self.output)):
            raise ValueError("A price is dollars per million tokens, from 0 up")

    def cost_nano(self, tokens: Tokens) -> int:
        read = tokens.input + _CACHE_READ * tokens.cache_read + _CACHE_WRITE * tokens.cache_write
        return ceil((read * self.input + tokens.output * self.output) * NANO_PER_USD / 10**6)


FREE = Price(Decimal(0), Decimal(0))


class ListPrice(Struct, frozen=True):
    """A vendor's rates for today, with its own for the cache and for long prompts."""

    model: "ModelInfo"

    def cost_nano(self, tokens: Tokens) -> int:
        from genai_prices import Usage

        usage = Usage(
            input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        rates = self.model.get_prices(datetime.now(UTC))
        return ceil(rates.calc_price(usage)["total_price"] * NANO_PER_USD)


@cache
def list_price(vendor: str, name: str) -> ListPrice | None:
    """From the table that genai-prices bundles, which is loaded only now and never fetched."""
    from genai_prices.data import providers

    model = next(one for one in providers if one.id == vendor).find_model(name)
    if model is None:
        return None
    # Some of the table's rules take any name that begins alike, which a new model's may.
    family = _SNAPSHOT.sub("", name := name.lower())
    is_exact = family == _SNAPSHOT.sub("", model.id) or any(
        model.is_match(one) and not model.is_match(f"{one}-other") for one in (name, family)
    )
    price = ListPrice(model)
    # A model that is not sold by the token would look free.
    return price if is_exact and price.cost_nano(Tokens(output=1)) else None


def to_usd(amount_nano: int) -> Decimal:
    """To the millionth, rounded up, so that no paid call looks free."""
    return Decimal(-(-amount_nano // 1000)).scaleb(-6)


def format_usd(amount: Decimal | None) -> str:
    if amount is None:
        return "price unknown"
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    return f"${amount.quantize(Decimal('0.0001'), ROUND_UP)}"


def dollars(amount: Decimal | float | None) -> Decimal | None:
    """As a caller wrote it, so that 0.1 is exact."""
    return None if amount is None else Decimal(str(amount))
