"""From a file or a bundled name, with overrides, to a checked `Scenario`."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from protocol.errors import InputError
from scenarios import schema
from scenarios.amounts import parse_text
from scenarios.consistency import contradictions, warnings
from scenarios.document import Node, read_document
from scenarios.files import decode, read_bytes
from scenarios.form import (
    BuyerForm,
    PriceListForm,
    RemoteForm,
    ScenarioForm,
    SupplierForm,
    UniformForm,
)
from scenarios.limits import MAX_PATH_LENGTH, MAX_YAML_BYTES
from scenarios.mandate_form import mandates_of
from scenarios.mechanisms import assign_negotiators
from scenarios.obstacles import obstacles
from scenarios.overrides import apply_override
from scenarios.price_list.suppliers import read_price_list
from scenarios.problems import printable, quoted, refuse, suggest
from scenarios.references import catalogue_reference, find_file, negotiator_spec
from scenarios.schema import Buyer, Listing, Remote, Scenario, Supplier, Uniform
from scenarios.terms import buyer_fields, listing_fields
from scenarios.validation import validate

_BUNDLED = Path(__file__).parent / "bundled"


def load_scenario(source: str | Path, overrides: Mapping[str, object] | None = None) -> Scenario:
    """Read a scenario from a path or a bundled name, or raise `InputError`.

    `overrides` maps dotted paths, such as `buyer.hard_cap` or `suppliers.*.negotiator`, to
    values. They apply in order, and a string is read as YAML.
    """
    path = _find_scenario(source)
    root = _read_root(path)
    for key_path, value in (overrides or {}).items():
        root = apply_override(root, key_path, value)
    form = validate(root)
    refuse(list(contradictions(form, root)))
    buyer = _buyer(form.buyer, root.at("buyer"), path.parent)
    suppliers, notices = _suppliers(form, root.at("suppliers"), path.parent)
    scenario = Scenario(
        name=form.name or parse_text(printable(path.stem), MAX_PATH_LENGTH),
        currency=form.currency,
        item=form.item,
        rounds=form.rounds,
        mechanism=form.mechanism,
        hold_trust_cost=form.research.hold_trust_cost if form.research else 0.0,
        buyer=buyer,
        suppliers=tuple(suppliers),
        remote=Remote(**dict(form.suppliers)) if isinstance(form.suppliers, RemoteForm) else None,
    )
    notices = [*obstacles(scenario, time.time()), *warnings(form), *notices]
    scenario = scenario.model_copy(update={"notices": tuple(notices)})
    may_hold = form.research is None or form.research.hold_move == "allowed"
    scenario = assign_negotiators(scenario, may_hold)
    scenario.origin.path, scenario.origin.overrides = path.absolute(), dict(overrides or {})
    return scenario


def bundled_names() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.yaml"))


def bundled_path(name: str) -> Path:
    if name not in bundled_names():
        raise InputError(f"No bundled scenario is {quoted(name)}. {suggest(name, bundled_names())}")
    return _BUNDLED / f"{name}.yaml"


def scenario_json_schema() -> dict[str, Any]:
    """A JSON Schema of the scenario file, for editors."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **ScenarioForm.model_json_schema()}


def _find_scenario(source: str | Path) -> Path:
    # Unlike pathlib's, these functions answer for any string, however long or odd.
    path = os.path.expanduser(source)  # noqa: PTH111
    is_folder = os.path.isdir(path)  # noqa: PTH112
    if os.path.exists(path) and not is_folder:  # noqa: PTH110
        return Path(path)
    if path in bundled_names():
        return bundled_path(path)
    raise InputError(
        f"{printable(path)}: {'this is a folder' if is_folder else 'there is no such file'}. "
        f"Give a scenario file, or a bundled name: {', '.join(bundled_names())}."
    )


def _read_root(path: Path) -> Node:
    label = printable(str(path))
    if path.suffix.casefold() in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{label}: this is a price list, not a scenario. "
            f"Name it in a scenario file, as 'suppliers: {{from: {printable(path.name)}}}'."
        )
    root = read_document(decode(read_bytes(path, MAX_YAML_BYTES)), lambda line: f"{label}:{line}")
    if not isinstance(root.value, dict):
        raise InputError(
            f"{root.where}: a scenario needs the keys 'item', 'buyer' and 'suppliers'. "
            "'higgle init' writes one to start from."
        )
    return root


def _buyer(form: BuyerForm, node: Node, folder: Path) -> Buyer:
    lowest, highest = form.reservation_range
    shared = form.shared_budget
    return Buyer(
        name=form.name,
        quantity=form.quantity,
        target_price_minor=form.target_price,
        reservation_price_minor=highest,
        lowest_reservation_minor=lowest if lowest < highest else None,
        published_reserve_minor=form.published_reserve,
        budget_minor=form.budget,
        hard_cap_minor=form.hard_cap,
        approval_threshold_minor=form.approval_threshold,
        approval_window_hours=form.approval_window_hours,
        second_approval_threshold_minor=form.second_approval_threshold,
        approver_roles=tuple(form.approver_roles),
        approval_lifetime_hours=form.approval_lifetime_hours,
        shared_budget=shared and schema.SharedBudget(name=shared.name, limit_minor=shared.limit),
        shortlist=form.shortlist,
        negotiator=negotiator_spec(form.negotiator, node, folder, schema.DEFAULT_BUYER_NEGOTIATOR),
        wait_hours=form.wait_hours,
        **buyer_fields(form),
    )


def _suppliers(form: ScenarioForm, node: Node, folder: Path) -> tuple[list[Supplier], list[str]]:
    if isinstance(form.suppliers, RemoteForm):
        return [], []
    if not isinstance(form.suppliers, PriceListForm):
        return [
            _supplier(supplier, form.item, node.at(index), folder)
            for index, supplier in enumerate(form.suppliers)
        ], []
    negotiator = negotiator_spec(
        form.suppliers.negotiator, node, folder, schema.DEFAULT_SUPPLIER_NEGOTIATOR
    )
    path = find_file(form.suppliers.file, node.at("from"), folder)
    listings, notices = read_price_list(path, form.suppliers, form)
    return [
        Supplier(name=name, listings=tuple(own), negotiator=negotiator)
        for name, own in listings.items()
    ], notices


def _supplier(form: SupplierForm, item: str, node: Node, folder: Path) -> Supplier:
    cost = form.cost
    listing = Listing(
        item=form.item or item,
        list_price_minor=form.list_price,
        cost=Uniform(low_minor=cost.uniform[0], high_minor=cost.uniform[1])
        if isinstance(cost, UniformForm)
        else cost,
        stock=form.stock,
        shipping_minor=form.shipping,
        delivery_days=form.delivery_days,
        **listing_fields(form),
    )
    return Supplier(
        name=form.name,
        listings=(listing,),
        situation=form.situation,
        negotiator=negotiator_spec(
            form.negotiator, node, folder, schema.DEFAULT_SUPPLIER_NEGOTIATOR
        ),
        stripe_account=form.stripe_account,
        mandates=mandates_of(form.mandate, node),
        catalogue=catalogue_reference(form.catalogue, node, folder),
    )
