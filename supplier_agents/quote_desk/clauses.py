"""The clause library that every desk starts from."""

from msgspec import Struct

from supplier_agents.quote_desk import keywords
from supplier_agents.quote_desk.spelling import letters


class Clause(Struct, frozen=True):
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


PLACEHOLDERS = ("seller", "customer", "route", "commodity", "payment_terms", "valid_days")

STANDARD = (
    Clause("Validity", "This quote may be accepted for {valid_days} days from its date."),
    Clause("Payment", "{customer} pays {seller} on these terms: {payment_terms}."),
    Clause("Taxes", "Prices leave out taxes and duties, which {customer} bears."),
    Clause("Changes", "A change to the quantities or the terms needs a new quote."),
    Clause("Liability", "The liability of {seller} is limited to the total of this quote."),
)
