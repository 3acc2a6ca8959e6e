"""From a file or a bundled name, with overrides, to a checked `Scenario`."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from protocol.errors import InputError
from scenarios.amounts import parse_text
from scenarios.buyer import BUYER, buyer_of, with_requisition
from scenarios.consistency import contradictions, too_fine, warnings
from scenarios.document import key_form, read_file
from scenarios.exchange_rates import in_own_currency, with_rates
from scenarios.files import find_source
from scenarios.limits import MAX_PATH_LENGTH, MAX_SUPPLIERS
from scenarios.mechanisms import assign_negotiators
from scenarios.obstacles import obstacles
from scenarios.overrides import apply_overrides
from scenarios.price_list.source import PriceList
from scenarios.price_list.suppliers import read_price_list
from scenarios.problems import nearest, printable, quoted, refuse, suggest
from scenarios.reader import FileValue, Reader, dashed, many, read_all
from scenarios.schema import Remote, Research, Scenario
from scenarios.sections import Key, keys_of, mapping, section
from scenarios.supplier_file import supplier_of, supplier_reader
from scenarios.values import root_entry

_BUNDLED = Path(__file__).parent / "bundled"
_SUPPLIERS_FIX = (
    "list the suppliers, each beginning '- name:', or write 'from: prices.csv' below, "
    "or 'directory: URL', or 'urls: [URL, ...]'."
)


def load_scenario(source: str | Path, overrides: Mapping[str, object] | None = None) -> Scenario:
    """Read a scenario from a path or a bundled name, or raise `InputError`.

    `overrides` maps dotted paths, such as `buyer.hard_cap` or `suppliers.*.negotiator`, to
    values. They apply in order, and a string is read as YAML.
    """
    path = find_source(source, _BUNDLED, "scenario")
    if path.suffix.casefold() in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{printable(str(path))}: this is a price list, not a scenario. "
            f"Name it in a scenario file, as 'suppliers: {{from: {printable(path.name)}}}'."
        )
    root = read_file(path)
    if not isinstance(root.value, dict):
        raise InputError(
            f"{root.where}: a scenario needs the keys 'item', 'buyer' and 'suppliers'. "
            "'higgle init' writes one to start from."
        )
    if root.key("buyers") and not root.key("buyer") and isinstance(root.at("buyers").value, list):
        raise InputError(
            f"{root.at('buyers').where}: a scenario has one 'buyer'. A file with 'buyers' is for "
            "'higgle market', or for higgle.market_env."
        )
    name = parse_text(printable(path.stem), MAX_PATH_LENGTH)
    scenario = _read(with_rates(root_entry(apply_overrides(root, overrides), path.parent)), name)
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
    return {"$schema": dialect, "title": "higgle scenario", **_SCENARIO.schema()}


def _read(root: FileValue, default_name: str) -> Scenario:
    given = {"name": default_name} | _SCENARIO.load(root)
    research, source = given.pop("research", Research()), given.pop("suppliers")
    buyer, remarks = with_requisition(given["buyer"], root.currency)
    given["item"], given["buyer"] = buyer_of(buyer, item := given.get("item"), root)
    listed = source if isinstance(source, tuple) else ()
    makers = [(Reader(partial(supplier_of, one, item or given["item"])), at) for one, at in listed]
    scenario = Scenario(
        **given,
        hold_trust_cost=research.hold_trust_cost,
        speech=research.speech,
        suppliers=Reader(lambda _: read_all(makers)).load(root),
        remote=source if isinstance(source, Remote) else None,
    )
    refuse(list(contradictions(scenario, root)))
    if isinstance(source, PriceList):
        scenario = read_price_list(source, scenario)
    refuse(list(too_fine(scenario, root)))
    notices = (*remarks, *obstacles(scenario, time.time()), *warnings(scenario), *scenario.notices)
    scenario = scenario.model_copy(update={"notices": notices})
    return assign_negotiators(scenario, research.hold_move == "allowed")


def _with_a_source(remote: Remote, _: FileValue) -> Remote:
    if not (remote.directory or remote.urls):
        raise ValueError("give 'directory: URL', or the suppliers' own 'urls: [URL, ...]'.")
    return remote


def _read_suppliers(entry: FileValue) -> Any:
    """Each listed supplier's keys, or a `PriceList`, or a `Remote`."""
    keys = set(map(key_form, typed)) if isinstance(typed := entry.node.value, dict) else None
    # A supplier's keys, with no dash before them, are a list gone wrong.
    if keys is None or "list_price" in keys:
        return _LISTED.read(replace(entry, priced_in=entry.currency))
    is_remote = "from" not in keys and any(nearest(key, _REMOTE.inner) for key in keys)
    return (_REMOTE if is_remote else _PRICE_LIST).read(entry)


_SUPPLIER = in_own_currency(supplier_reader()).then(lambda given, entry: (given, entry))
_LISTED = many(_SUPPLIER, MAX_SUPPLIERS, split=dashed(_SUPPLIERS_FIX))
_PRICE_LIST = section(PriceList)
_REMOTE = section(Remote).then(_with_a_source)
_READERS = {
    "buyer": BUYER,
    "suppliers": Reader(
        _read_suppliers,
        lambda: {"anyOf": [_LISTED.schema()["anyOf"][-1], _PRICE_LIST.schema(), _REMOTE.schema()]},
    ),
}
_RESEARCH = Key("research", section(Research), "Faults to study; none if left out.")
_SCENARIO = mapping(
    keys_of(Scenario, _READERS) | {"research": _RESEARCH}, optional=["name", "item"]
)
