"""What the loader cannot check of a scenario: its plugins and its item."""

from directory.index import Index
from directory.listing import Listing
from higgle.world.live_catalogue import find_catalogue
from higgle.world.parties import resolve
from protocol.names import name_key
from scenarios.schema import Scenario


def check(scenario: Scenario) -> Scenario:
    """Check what the loader cannot, and return the part of the scenario that a purchase needs."""
    if scenario.remote is None:
        scenario = _for_its_item(scenario)
    resolve(scenario.buyer.negotiator, isolated=True)
    for supplier in scenario.suppliers:
        resolve(supplier.negotiator, isolated=True)
    return scenario


def _for_its_item(scenario: Scenario) -> Scenario:
    """The scenario without the listings of other items. Raises `NoSuchItem` if none is left."""
    key = name_key(scenario.item)
    sellers = tuple(
        spec.model_copy(update={"listings": listings})
        for spec in scenario.suppliers
        if (listings := tuple(one for one in spec.listings if name_key(one.item) == key))
    )
    for reference in {spec.catalogue for spec in sellers if spec.catalogue}:
        find_catalogue(reference)
    if not sellers:
        everything = Index(
            Listing(spec.name, spec.name, "", "", one.item, scenario.currency, one.list_price_minor)
            for spec in scenario.suppliers
            for one in spec.listings
        )
        everything.look_up(scenario.item, scenario.currency)
    return scenario.model_copy(update={"suppliers": sellers})
