"""One seller's reference data and guardrails. A quote keeps the copy that it began with."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from protocol.names import name_key
from supplier_agents.quote_desk.clauses import STANDARD, Clause
from supplier_agents.quote_desk.guardrails import Guardrails

Specialist = Literal["validator", "pricer", "price_critic", "drafter", "contract_critic"]


class PastQuote(Struct, frozen=True):
    customer: str
    discount: Decimal


class Desk(Struct, frozen=True, kw_only=True):
    """`rates` is by route, then by container type. `models` holds a specialist's llm options."""

    name: str
    email: str = ""
    currency: str = "USD"
    rates: dict[str, dict[str, int]]
    history: tuple[PastQuote, ...] = ()
    payment_terms: tuple[str, ...] = ("net 30", "prepaid")
    valid_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    clauses: tuple[Clause, ...] = ()
    guardrails: Guardrails = Guardrails()
    models: dict[Specialist, dict[str, Any]] = {}

    @property
    def library(self) -> tuple[Clause, ...]:
        """The desk's own clause takes the place of a standard one of that name."""
        return tuple({name_key(one.name): one for one in (*STANDARD, *self.clauses)}.values())
