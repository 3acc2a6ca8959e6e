"""A desk's policy: its price book, clauses and guardrails. A quote keeps the one it began with.

A desk's file may change any cap or band, and nothing else defines them.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from protocol.money import MAX_QUANTITY, Price
from protocol.names import name_key
from supplier_agents.quote_desk import keywords
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.spelling import item_key


class MarginBand(Struct, frozen=True):
    """Both ends are inside."""

    low: Decimal
    high: Decimal

    def holds(self, share: Decimal) -> bool:
        return self.low <= share <= self.high

    def __str__(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"


class Guardrails(Struct, frozen=True, kw_only=True):
    """A margin is a share of the quoted price.

    A cost is a share of the list price, for an item whose own cost the book does not give.
    """

    steps: Annotated[int, Meta(ge=1, le=1000)] = 30
    max_discount: Decimal = Decimal("0.40")
    max_quantity: Annotated[int, Meta(ge=1, le=MAX_QUANTITY)] = MAX_QUANTITY
    pricer_cost: Decimal = Decimal("0.65")
    target_margin: MarginBand = MarginBand(Decimal("0.18"), Decimal("0.35"))
    iterations: Annotated[int, Meta(ge=1, le=100)] = 5
    tokens: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    critic_cost: Decimal = Decimal("0.75")
    safe_margin: MarginBand = MarginBand(Decimal("0.07"), Decimal("0.50"))
    reprices: Annotated[int, Meta(ge=0, le=100)] = 2
    reprice_step: Decimal = Decimal("0.005")
    revisions: Annotated[int, Meta(ge=0, le=100)] = 3


def percent(share: Decimal) -> str:
    """Exact for any share that a person would type, and otherwise to a hundredth of a point."""
    places = 4 if share == round(share, 6) else 2
    return f"{share * 100:.{places}f}".rstrip("0").rstrip(".") + "%"


def spoken(key: str) -> str:
    return key.replace("_", " ")


class Conditional(Struct, frozen=True, kw_only=True):
    """With no conditions it is in every quote. With some, in those that meet any of them.

    `items` are whole names, `keywords` are words of an item's name, and `details` has words of
    each of a request's details.
    """

    items: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    details: dict[str, tuple[str, ...]] = {}

    def applies(self, items: Sequence[Item], details: Mapping[str, str]) -> bool:
        if not (self.items or self.keywords or any(self.details.values())):
            return True
        named = set(map(item_key, self.items))
        if named and any(item_key(name) in named for item in items for name in item.names):
            return True
        return any(keywords.names(text, word) for text, word in self.searches(items, details))

    def searches(self, items: Sequence[Item], details: Mapping[str, str]) -> list[tuple[str, str]]:
        """Each keyword, after each text in which it is sought."""
        return [(item.name, word) for word in self.keywords for item in items] + [
            (details.get(name, ""), word) for name, words in self.details.items() for word in words
        ]


class ContractClause(Conditional, frozen=True):
    name: str
    text: str


class Surcharge(Conditional, frozen=True):
    """A charge that no discount lowers. With `under_minor`, only smaller orders bear it."""

    name: str
    amount_minor: Price
    per: Literal["order", "unit"] = "order"
    under_minor: int | None = None


class Words(Struct, frozen=True):
    """What the seller's trade calls an item and a price, in its files, forms and letters."""

    item: str = "item"
    price: str = "price"


# The clause library that every desk starts from, and what any clause may have filled in.
PLACEHOLDERS = ("seller", "customer", "payment_terms", "valid_days")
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
    """`details` names what every request must say beside its lines, such as a site or a region.

    `notices` say what was left out of the book. `models` holds a specialist's llm options.
    """

    name: str
    email: str = ""
    currency: str = "USD"
    words: Words = Words()
    details: tuple[str, ...] = ()
    book: tuple[Item, ...] = ()
    notices: tuple[str, ...] = ()
    surcharges: tuple[Surcharge, ...] = ()
    history: tuple[PastQuote, ...] = ()
    payment_terms: tuple[str, ...] = ("net 30", "prepaid")
    valid_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    clauses: tuple[ContractClause, ...] = ()
    guardrails: Guardrails = Guardrails()
    models: dict[Specialist, dict[str, Any]] = {}

    def choices_of(self, detail: str) -> list[str]:
        """The values of a detail that the book prices by. There are none if it is free text."""
        return list(
            dict.fromkeys(one.details[detail] for one in self.book if detail in one.details)
        )

    @property
    def library(self) -> tuple[ContractClause, ...]:
        """The desk's own clause takes the place of a standard one of that name."""
        return tuple({name_key(one.name): one for one in (*STANDARD, *self.clauses)}.values())
