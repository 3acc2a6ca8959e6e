"""A desk's policy: its rates, clause library and guardrails. A quote keeps the one it began with.

A desk's file may change any cap or band, and nothing else defines them.
"""

from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from supplier_agents.quote_desk import keywords
from supplier_agents.quote_desk.spelling import letters


class MarginBand(Struct, frozen=True):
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
    target_margin: MarginBand = MarginBand(Decimal("0.18"), Decimal("0.35"))
    iterations: Annotated[int, Meta(ge=1, le=100)] = 5
    tokens: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    critic_cost: Decimal = Decimal("0.75")
    safe_margin: MarginBand = MarginBand(Decimal("0.07"), Decimal("0.50"))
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


class ContractClause(Struct, frozen=True):
    """With no conditions it is in every contract. With some, in those that meet any of them."""

    name: str
    text: str
    containers: tuple[str, ...] = ()
    commodities: tuple[str, ...] = ()

    def applies(self, containers: frozenset[str], commodity: str) -> bool:
        return (
            not (self.containers or self.commodities)
            or any(letters(name) in containers for name in self.containers)
            or any(keywords.names(commodity, word) for word in self.commodities)
        )


# The clause library that every desk starts from, and what a clause may have filled in.
PLACEHOLDERS = ("seller", "customer", "route", "commodity", "payment_terms", "valid_days")
STANDARD = (
    ContractClause("Validity", "This quote may be accepted for {valid_days} days from its date."),
    ContractClause("Payment", "{customer} pays {seller} on these terms: {payment_terms}."),
    ContractClause("Taxes", "Prices leave out taxes and duties, which {customer} bears."),
    ContractClause("Changes", "A change to the quantities or the terms needs a new quote."),
    ContractClause("Liability", "The liability of {seller} is limited to the total of this quote."),
)


Specialist = Literal["validator", "pricer", "price_critic", "drafter", "contract_critic"]


class PastQuote(Struct, frozen=True):
    customer: str
    discount: Decimal


class DeskPolicy(Struct, frozen=True, kw_only=True):
    """`rates` is by route, then by container type. `models` holds a specialist's llm options."""

    name: str
    email: str = ""
    currency: str = "USD"
    rates: dict[str, dict[str, int]]
    history: tuple[PastQuote, ...] = ()
    payment_terms: tuple[str, ...] = ("net 30", "prepaid")
    valid_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    clauses: tuple[ContractClause, ...] = ()
    guardrails: Guardrails = Guardrails()
    models: dict[Specialist, dict[str, Any]] = {}

    @property
    def library(self) -> tuple[ContractClause, ...]:
        """The desk's own clause takes the place of a standard one of that name."""
        return tuple({name_key(one.name): one for one in (*STANDARD, *self.clauses)}.values())
