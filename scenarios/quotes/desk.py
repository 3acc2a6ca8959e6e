"""A desk's file. What it leaves out stays None here, and takes the desk's own default."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from scenarios.document import Node, Unquoted
from scenarios.form import Negotiator
from scenarios.form_base import Form
from scenarios.problems import quoted
from scenarios.quotes.values import ONE_OR_MORE, Discount, Email, Percent, Step, read_root, some
from scenarios.validation import validate_as
from scenarios.values import Currency, Name, Price, count, text

MAX_CLAUSES = 200


def _ends(typed: Any) -> Any:
    if not isinstance(typed, list) or len(typed) != 2:
        raise ValueError("give two shares with a comma and a space between them: [18%, 35%].")
    return typed


def _rising(ends: tuple[Decimal, Decimal]) -> tuple[Decimal, Decimal]:
    if ends[0] > ends[1]:
        raise ValueError("the band runs backwards.")
    return ends


def _named_once(clauses: list["_ClauseForm"]) -> list["_ClauseForm"]:
    names = [name_key(clause.name) for clause in clauses]
    for clause, name in zip(clauses, names, strict=True):
        if names.count(name) > 1:
            raise ValueError(f"two clauses are called {quoted(clause.name)}. Rename one.")
    return clauses


def _separated(typed: Any) -> Any:
    """`battery, paint` is two keywords, with or without its brackets."""
    listed = typed if isinstance(typed, list) else [typed]
    parts = (re.split("[,;]", one) if isinstance(one, str) else [one] for one in listed)
    return [one for several in parts for one in several if one is not None and str(one).strip()]


def _one_or_bracketed(typed: Any) -> Any:
    """`2% 10, net 30` is one payment term, and `net 30, prepaid` is two."""
    if isinstance(typed, Unquoted) and re.search("[,;]", typed):
        raise ValueError(
            f"{quoted(typed)} could be one term or several. Put several in brackets, as in "
            "[net 30, prepaid], or one in quotes."
        )
    return typed


_Band = Annotated[tuple[Percent, Percent], BeforeValidator(_ends), AfterValidator(_rising)]
_Names = Annotated[list[Name], BeforeValidator(_separated)]
_PaymentTerms = Annotated[
    list[Name],
    ONE_OR_MORE,
    BeforeValidator(_one_or_bracketed),
    AfterValidator(some("payment term")),
]
_Rates = Annotated[dict[Name, Price], AfterValidator(some("container type, with its rate"))]


class _GuardrailsForm(Form):
    steps: Annotated[int, count(1, 1000)] | None = None
    max_discount: Percent | None = None
    max_quantity: Annotated[int, count(1, MAX_QUANTITY)] | None = None
    pricer_cost: Percent | None = None
    target_margin: _Band | None = None
    iterations: Annotated[int, count(1, 100)] | None = None
    tokens: Annotated[int, count(1, 100_000)] | None = None
    critic_cost: Percent | None = None
    safe_margin: _Band | None = None
    reprices: Annotated[int, count(0, 100)] | None = None
    reprice_step: Step | None = None
    revisions: Annotated[int, count(0, 100)] | None = None


class _PastQuoteForm(Form):
    customer: Name
    discount: Discount


class _ClauseForm(Form):
    name: Name
    text: Annotated[str, text(4000)]
    containers: _Names = Field(default_factory=list)
    commodities: _Names = Field(default_factory=list)


class _SpecialistsForm(Form):
    validator: Negotiator | None = None
    pricer: Negotiator | None = None
    price_critic: Negotiator | None = None
    drafter: Negotiator | None = None
    contract_critic: Negotiator | None = None


class PolicyForm(Form):
    """All that a market supplier's desk needs: its rates are its listing."""

    name: Name | None = None
    email: Email | None = None
    currency: Currency | None = None
    rates: dict[Name, _Rates] | None = None
    history: Annotated[list[_PastQuoteForm], ONE_OR_MORE] = Field(default_factory=list)
    payment_terms: _PaymentTerms | None = None
    valid_days: Annotated[int, count(1, 3650)] | None = None
    clauses: Annotated[
        list[_ClauseForm], Field(max_length=MAX_CLAUSES), ONE_OR_MORE, AfterValidator(_named_once)
    ] = Field(default_factory=list)
    guardrails: _GuardrailsForm = Field(default_factory=_GuardrailsForm)
    specialists: _SpecialistsForm = Field(default_factory=_SpecialistsForm)


class DeskForm(PolicyForm):
    name: Name
    email: Email
    rates: Annotated[dict[Name, _Rates], AfterValidator(some("route"))]


def load_desk(path: Path, form: type[PolicyForm] = DeskForm) -> tuple[PolicyForm, Node]:
    root = read_root(path)
    return validate_as(form, root), root
