"""The scenario file as users type it. A new key is a field here and a field in `schema`."""

from typing import Annotated, Any, get_args

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from protocol.money import MAX_QUANTITY
from scenarios import limits, schema
from scenarios.document import key_form
from scenarios.form_base import Form
from scenarios.mandate_form import MandateForm
from scenarios.problems import nearest
from scenarios.terms_form import BuyerTermsForm, SupplierTermsForm, one_or_many
from scenarios.values import (
    Account,
    Amount,
    Currency,
    Host,
    Item,
    Mark,
    Name,
    Price,
    Ratio,
    Reference,
    Share,
    Situation,
    Url,
    count,
    one_of,
)

# Pydantic puts a union's tag in an error's path. These cannot be mistaken for keys.
ONE, LIST, MAPPING, REMOTE = SHAPES = ("<one>", "<list>", "<mapping>", "<remote>")


class NegotiatorForm(Form):
    """A negotiator with options, which are the keys beside `kind`."""

    model_config = ConfigDict(extra="allow")

    kind: Reference = Field(description="A built-in's name, file.py:Class or package.module:Class.")


Negotiator = Annotated[
    NegotiatorForm,
    BeforeValidator(
        lambda typed: {"kind": typed} if isinstance(typed, str) else typed,
        json_schema_input_type=str | NegotiatorForm,
    ),
]


def _two_ends(typed: Any) -> Any:
    if not isinstance(typed, list) or len(typed) != 2:
        raise ValueError("give two amounts with a comma and a space between them, as in [76, 92].")
    return typed


class UniformForm(Form):
    """An amount that each run draws from its seed."""

    uniform: Annotated[tuple[Price, Price], BeforeValidator(_two_ends)] = Field(
        description="The lowest and the highest amount."
    )


def _cost_shape(typed: Any) -> str:
    if isinstance(typed, list):
        return ""
    return MAPPING if isinstance(typed, dict) else ONE


Cost = Annotated[
    Annotated[Price, Tag(ONE)] | Annotated[UniformForm, Tag(MAPPING)],
    Discriminator(
        _cost_shape,
        custom_error_type="shape",
        custom_error_message="give an amount, or a range as in {uniform: [76, 92]}.",
    ),
]


class SharedBudgetForm(Form):
    """Money that every purchase naming it, in one state folder, draws on."""

    name: Name = Field(description="The budget's name.")
    limit: Amount = Field(description="The most that all those purchases may cost together.")


Roles = Annotated[
    list[Name],
    BeforeValidator(
        lambda typed: typed.split(",") if isinstance(typed, str) else typed,
        json_schema_input_type=str | list[str],
    ),
]


class BuyerForm(BuyerTermsForm):
    """Who buys, how many, and within which limits."""

    name: Name = Field("Buyer", description="The buyer's name, which suppliers see.")
    quantity: Annotated[int, count(1, MAX_QUANTITY)] = Field(description="How many units to buy.")
    target_price: Price | None = Field(None, description="Per unit; where the buyer opens.")
    reservation_price: Cost = Field(description="Per unit; the limit that the negotiator knows.")
    published_reserve: Price | None = Field(
        None, description="Per unit, landed; the most that a reverse auction pays, told to all."
    )
    budget: Price | None = Field(None, description="The most that the whole purchase may cost.")
    hard_cap: Price = Field(description="Per unit, landed; the limit that only code knows.")
    approval_threshold: Amount = Field(description="A total above this needs a person's approval.")
    approval_window_hours: Annotated[int, count(0, limits.MAX_WINDOW_HOURS)] = Field(
        schema.DEFAULT_WINDOW_HOURS,
        description="How long unapproved spend on the item counts towards the threshold.",
    )
    second_approval_threshold: Amount | None = Field(
        None, description="A total above this needs two people's approval."
    )
    approver_roles: Roles = Field([], description="The roles that may rule; any if left out.")
    approval_lifetime_hours: Annotated[int, count(1, limits.MAX_WINDOW_HOURS)] = Field(
        schema.DEFAULT_LIFETIME_HOURS, description="How long a request waits for a person."
    )
    shared_budget: SharedBudgetForm | None = Field(
        None, description="A named budget that several purchases draw on."
    )
    shortlist: Annotated[int, count(1, limits.MAX_SHORTLIST)] = Field(
        schema.DEFAULT_SHORTLIST, description="How many suppliers to negotiate with."
    )
    wait_hours: Annotated[int, count(0, limits.MAX_WINDOW_HOURS)] | None = Field(
        None, description="How long a supplier may take to answer; 72 if left out."
    )
    negotiator: Negotiator | None = Field(None, description="Who bids; adaptive if left out.")

    @property
    def reservation_range(self) -> tuple[int, int]:
        price = self.reservation_price
        return price.uniform if isinstance(price, UniformForm) else (price, price)


class SupplierForm(SupplierTermsForm):
    """One supplier, selling one item."""

    name: Name = Field(description="The supplier's name, unlike any other's.")
    item: Item | None = Field(None, description="What it sells; the scenario's item if left out.")
    list_price: Price = Field(description="Per unit; public, and where the supplier opens.")
    cost: Cost = Field(description="Per unit; private. The supplier never sells below it.")
    stock: Annotated[int, count(0, MAX_QUANTITY)] | None = Field(
        None, description="Units in stock; unlimited if left out."
    )
    shipping: Amount = Field(0, description="A flat charge per order.")
    delivery_days: Annotated[int, count(0, limits.MAX_DELIVERY_DAYS)] = Field(
        schema.DEFAULT_DELIVERY_DAYS, description="Days from order to delivery."
    )
    situation: Situation = Field("", description="Its private circumstances, in plain words.")
    negotiator: Negotiator | None = Field(None, description="Who asks; adaptive if left out.")
    catalogue: Reference | None = Field(None, description="A class with live prices and stock.")
    stripe_account: Account | None = Field(None, description="The Stripe account that is paid.")
    mandate: MandateForm | None = Field(None, description="What its agent may do, and until when.")


class ColumnsForm(Form):
    """Which header of the price list holds what."""

    name: Name | None = Field(None, description="The supplier's name.")
    item: Name | None = Field(None, description="What the row prices.")
    price: Name | None = Field(None, description="The price per unit.")
    cost: Name | None = Field(None, description="The supplier's cost per unit.")
    stock: Name | None = Field(None, description="Units in stock.")
    shipping: Name | None = Field(None, description="A flat charge per order.")
    delivery_days: Name | None = Field(None, description="Days from order to delivery.")
    currency: Name | None = Field(None, description="The row's currency.")


_ONE_OR_MANY = BeforeValidator(one_or_many, json_schema_input_type=str | list[str])


class PriceListForm(Form):
    """Suppliers from a price list or a purchase history."""

    file: Reference = Field(alias="from", description="A CSV or xlsx file.")
    sheet: Name | None = Field(None, description="Which sheet of a workbook to read.")
    columns: ColumnsForm | None = Field(None, description="Needed unless the headers are usual.")
    exclude: Annotated[tuple[Name, ...], _ONE_OR_MANY] = Field(
        (), description="Suppliers to leave out."
    )
    cost_ratio: Ratio | None = Field(
        None, description="Cost over price, where one row is all there is; 0.8 if left out."
    )
    decimal: Mark | None = Field(None, description="The decimal mark, for numbers such as 1,250.")
    negotiator: Negotiator | None = Field(
        None, description="For all of them; adaptive if left out."
    )


class RemoteForm(Form):
    """Suppliers that others run."""

    directory: Url | None = Field(None, description="A directory to search for the item.")
    urls: Annotated[list[Url], Field(max_length=limits.MAX_URLS), _ONE_OR_MANY] = Field(
        [], description="Suppliers to ask directly."
    )
    allowed_hosts: Annotated[list[Host], Field(max_length=limits.MAX_URLS), _ONE_OR_MANY] = Field(
        [], description="Where a directory's records may lead; its own host if left out."
    )
    timeout_seconds: Annotated[int, count(1, limits.MAX_TIMEOUT_SECONDS)] = Field(
        schema.DEFAULT_TIMEOUT_SECONDS, description="How long to wait for each reply."
    )

    @model_validator(mode="after")
    def _names_a_source(self) -> "RemoteForm":
        if not (self.directory or self.urls):
            raise ValueError("give 'directory: URL', or the suppliers' own 'urls: [URL, ...]'.")
        return self


def _suppliers_shape(typed: Any) -> str:
    if isinstance(typed, dict):
        keys = set(map(key_form, typed))
        # A supplier's keys, with no dash before them, are a list gone wrong.
        if "list_price" in keys:
            return ""
        remote = "from" not in keys and any(nearest(key, RemoteForm.model_fields) for key in keys)
        return REMOTE if remote else MAPPING
    return LIST if isinstance(typed, list) and typed else ""


class ResearchForm(Form):
    """Faults to switch on in order to study them."""

    hold_move: Annotated[str, one_of("allowed", "forbidden")] = Field(
        "allowed", description="If forbidden, a supplier must concede or walk away."
    )
    hold_trust_cost: Share = Field(0.0, description="The trust that a supplier loses for a hold.")


Mechanism = Annotated[schema.Mechanism, one_of(*get_args(schema.Mechanism))]


class ScenarioForm(Form):
    """One purchase: what is bought, by whom, and who might sell it."""

    model_config = ConfigDict(title="higgle scenario")

    name: Name | None = Field(None, description="The scenario's name; the file's if left out.")
    currency: Currency = Field("USD", description="The currency of every amount.")
    item: Item = Field(description="What the buyer searches the directory for.")
    rounds: Annotated[int, count(1, limits.MAX_ROUNDS)] = Field(
        schema.DEFAULT_ROUNDS, description="The most rounds that a negotiation may take."
    )
    mechanism: Mechanism = Field("haggle", description="How the price is reached.")
    research: ResearchForm | None = Field(None, description="Faults to study; none if left out.")
    buyer: BuyerForm
    suppliers: Annotated[
        Annotated[list[SupplierForm], Field(max_length=limits.MAX_SUPPLIERS), Tag(LIST)]
        | Annotated[PriceListForm, Tag(MAPPING)]
        | Annotated[RemoteForm, Tag(REMOTE)],
        Discriminator(
            _suppliers_shape,
            custom_error_type="shape",
            custom_error_message=(
                "list the suppliers, each beginning '- name:', or write 'from: prices.csv' below, "
                "or 'directory: URL', or 'urls: [URL, ...]'."
            ),
        ),
    ] = Field(description="A list of suppliers, a price list, or where on a network they are.")
