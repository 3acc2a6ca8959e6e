"""A supplier's own file: who it is, what it sells, and how much it takes on at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from scenarios import limits, schema
from scenarios.consistency import cost_above_price
from scenarios.document import Node, key_form, read_document
from scenarios.files import decode, read_bytes
from scenarios.form import Cost, Negotiator, UniformForm
from scenarios.form_base import Form
from scenarios.mandate_form import MandateForm, mandates_of
from scenarios.problems import printable, quoted, refuse
from scenarios.references import catalogue_reference, negotiator_spec
from scenarios.terms import listing_fields, supplier_contradictions
from scenarios.terms_form import SupplierTermsForm
from scenarios.validation import locate, validate_as
from scenarios.values import (
    Account,
    Amount,
    Currency,
    Item,
    Name,
    Price,
    Reference,
    Situation,
    Url,
    count,
)

MAX_ITEMS = 10_000

_Limit = Annotated[int, count(1, 1_000_000)]


class Limits(Form):
    """What one supplier takes on. docs/services.md says what happens at each."""

    open_sessions: _Limit = 1000
    sessions_per_buyer: _Limit = 250
    requests_per_second: _Limit = 1000
    idle_seconds: _Limit = 300


class _ItemForm(SupplierTermsForm):
    item: Item
    list_price: Price
    cost: Cost
    stock: Annotated[int, count(0, MAX_QUANTITY)] | None = None
    shipping: Amount = 0
    delivery_days: Annotated[int, count(0, limits.MAX_DELIVERY_DAYS)] = schema.DEFAULT_DELIVERY_DAYS

    @property
    def cost_range(self) -> tuple[int, int]:
        return self.cost.uniform if isinstance(self.cost, UniformForm) else (self.cost, self.cost)


class _SellerForm(Form):
    name: Name
    currency: Currency = "USD"
    situation: Situation = ""
    negotiator: Negotiator | None = None
    stripe_account: Account | None = None
    catalogue: Reference | None = None
    mandate: MandateForm | None = None
    directory: Url | None = None
    limits: Limits = Field(default_factory=Limits)


class _OneItemForm(_SellerForm, _ItemForm):
    """The keys of a supplier in a scenario, so that one can be copied out."""


def _listed(typed: Any) -> Any:
    if not isinstance(typed, list) or not typed:
        raise ValueError("list what the supplier sells, each beginning '- item:'.")
    return typed


class _ManyItemsForm(_SellerForm):
    items: Annotated[list[_ItemForm], Field(max_length=MAX_ITEMS), BeforeValidator(_listed)]


class SupplierFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    supplier: schema.Supplier
    currency: str
    directory: str | None
    limits: Limits


def load_supplier(path: Path) -> SupplierFile:
    """Read and check the file, or raise `InputError`."""
    root = _read_root(path)
    form: _SellerForm
    items: list[tuple[tuple[str | int, ...], _ItemForm]]
    if root.key("items"):
        form = many = validate_as(_ManyItemsForm, root)
        items = [(("items", index), one) for index, one in enumerate(many.items)]
    else:
        form = one = validate_as(_OneItemForm, root)
        items = [((), one)]
    refuse(list(_contradictions(items, root, form.currency)))
    default = schema.DEFAULT_SUPPLIER_NEGOTIATOR
    supplier = schema.Supplier(
        name=form.name,
        listings=tuple(_listing(item) for _, item in items),
        situation=form.situation,
        negotiator=negotiator_spec(form.negotiator, root, path.parent, default),
        stripe_account=form.stripe_account,
        mandates=mandates_of(form.mandate, root),
        catalogue=catalogue_reference(form.catalogue, root, path.parent),
    )
    return SupplierFile(
        supplier=supplier, currency=form.currency, directory=form.directory, limits=form.limits
    )


def _read_root(path: Path) -> Node:
    label = printable(str(path))
    text = decode(read_bytes(path, limits.MAX_YAML_BYTES))
    root = read_document(text, lambda line: f"{label}:{line}")
    needs = "a supplier's file needs the keys 'name', 'item', 'list_price' and 'cost'"
    if not isinstance(root.value, dict):
        raise InputError(f"{root.where}: {needs}, with no dash before them.")
    if {"buyer", "suppliers"} & set(map(key_form, root.value)):
        raise InputError(
            f"{label}: this is a scenario, and {needs}. Copy one supplier to a file of its own."
        )
    return root


def _contradictions(
    items: list[tuple[tuple[str | int, ...], _ItemForm]], root: Node, currency: str
) -> Iterator[str]:
    first_places: dict[str, str] = {}
    for path, one in items:
        if (key := name_key(one.item)) in first_places:
            where = locate(root, *path, "item")
            yield f"{where}: {quoted(one.item)} is already at {first_places[key]}. Keep one."
        first_places.setdefault(key, root.at(*path).where)
        low, high = one.cost_range
        yield from supplier_contradictions(one, one.item, high, root, path)
        if low > high:
            yield f"{locate(root, *path, 'cost')}: the range runs backwards."
        elif cause := cost_above_price(high, one.list_price, currency):
            yield f"{locate(root, *path, 'cost')}: {cause}"


def _listing(form: _ItemForm) -> schema.Listing:
    low, high = form.cost_range
    return schema.Listing(
        item=form.item,
        list_price_minor=form.list_price,
        cost=low if low == high else schema.Uniform(low_minor=low, high_minor=high),
        stock=form.stock,
        shipping_minor=form.shipping,
        delivery_days=form.delivery_days,
        **listing_fields(form),
    )
