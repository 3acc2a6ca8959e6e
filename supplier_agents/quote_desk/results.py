"""What a specialist may return. `tokens` is what a model used to produce it."""

from decimal import Decimal

from msgspec import Struct

from supplier_agents.quote_desk.quote import Draft


class Review(Struct, frozen=True):
    """With no findings, it passes."""

    findings: tuple[str, ...]
    tokens: int = 0


class Proposal(Struct, frozen=True):
    discount: Decimal
    tokens: int = 0


class Drafted(Struct, frozen=True):
    draft: Draft
    tokens: int = 0


class Failed(Struct, frozen=True):
    cause: str
    detail: str
    tokens: int = 0


Result = Review | Proposal | Drafted | Failed
