"""A seller's mandate, as users type it. See docs/authority.md."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from scenarios.document import Node
from scenarios.form_base import Form
from scenarios.mandate_schema import Mandate
from scenarios.problems import quoted
from scenarios.terms_form import Percent, one_or_many
from scenarios.values import Amount, Item, Name, count, one_of, scalar

MAX_DELEGATIONS = 8

_FIELDS = {
    "expires": "expires_at",
    "approval_threshold": "approval_threshold_minor",
    "budget": "budget_minor",
}
_DAY_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def _read_expiry(typed: object) -> int:
    """A day lasts to its end. One that could be read two ways is refused."""
    text, readings = scalar(typed).strip(), set()
    with suppress(ValueError):
        if ":" in text:
            readings.add(datetime.fromisoformat(text.upper()))
    for format in _DAY_FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(re.sub(r"[-/., ]+", " ", text), format)
            readings.add(datetime.combine(day, time.max))
    if len(readings) != 1:
        fault = "could be either of two days" if readings else "is not a date"
        raise ValueError(f"{quoted(text)} {fault}. Write it year first, as in 2027-03-31.")
    (moment,) = readings
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _some(typed: Any) -> Any:
    if typed == []:
        raise ValueError("an empty list could mean none or all. Name some, or leave the key out.")
    return one_or_many(typed)


_SOME = BeforeValidator(_some, json_schema_input_type=str | list[str])
_Expiry = Annotated[int, PlainValidator(_read_expiry, json_schema_input_type=str)]
_Names = Annotated[list[Name], _SOME]


class DelegationForm(Form):
    """A mandate passed on to another agent. A key that is left out is inherited."""

    name: Name = Field(description="The account that its uses and budget are charged to.")
    expires: _Expiry | None = Field(None, description="Its last day, or moment, in UTC.")
    actions: Annotated[list[Annotated[str, one_of("counter", "accept")]], _SOME] = Field(
        [], description="What the agent may do: counter, accept or both."
    )
    products: Annotated[list[Item], _SOME] = Field([], description="What it may sell.")
    buyers: _Names = Field([], description="To whom, by name or by DID.")
    destinations: _Names = Field([], description="Where to.")
    max_discount: Percent | None = Field(None, description="The most that it gives alone.")
    max_discount_with_approval: Percent | None = Field(
        None, description="The most that it gives with a person's approval."
    )
    approval_threshold: Amount | None = Field(
        None, description="The most that it sells to one buyer in 24 hours without a person."
    )
    approver_roles: _Names = Field([], description="The roles that may approve.")
    budget: Amount | None = Field(None, description="All the discounts that it may ever give.")
    uses: Annotated[int, count(0, MAX_QUANTITY)] | None = Field(
        None, description="How many deals it may make."
    )


class MandateForm(DelegationForm):
    """What the supplier's owner lets its agent do."""

    expires: _Expiry = Field(description="Its last day, or moment, in UTC.")
    delegations: Annotated[
        list[DelegationForm], Field(max_length=MAX_DELEGATIONS), BeforeValidator(one_or_many)
    ] = Field([], description="Each passes on the one before. The last is the agent that sells.")


def mandates_of(form: MandateForm | None, supplier: Node) -> tuple[Mandate, ...]:
    """The chain, from the owner's grant down. Whether it narrows is checked when it is signed."""
    if form is None:
        return ()
    node, keys, chain = supplier.at("mandate"), dict[str, Any](), list[Mandate]()
    links = [(one, node.at("delegations", n)) for n, one in enumerate(form.delegations)]
    for link, place in [(form, node), *links]:
        given = link.model_fields_set - {"delegations"}
        keys |= {_FIELDS.get(key, key): getattr(link, key) for key in given}
        mandate = Mandate(**keys, where=place.where)
        higher, lower = mandate.max_discount_with_approval, mandate.max_discount
        if higher is not None and (lower is None or higher < lower):
            raise InputError(
                f"{place.where}: 'max_discount_with_approval' needs a 'max_discount' at or below "
                "it, for the agent alone."
            )
        if any(name_key(one.name) == name_key(mandate.name) for one in chain):
            raise InputError(f"{place.where}: {quoted(link.name)} names two mandates. Rename one.")
        chain.append(mandate)
    return tuple(chain)
