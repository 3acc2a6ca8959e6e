"""What the loader cannot check of a scenario: its plugins and its item."""

from directory.index import Index
from directory.listing import Listing, NoSuchItem
from higgle.world.live_catalogue import find_catalogue
from higgle.world.parties import resolve
from protocol.errors import InputError
from protocol.names import name_key
from scenarios.schema import NO_FREE_SPEECH, ListingSpec, Scenario, Speech, SupplierSpec


def require_guarded(speech: Speech) -> None:
    """For all that stores, serves or pays, and all that tests the guards."""
    if speech == "free":
        raise InputError(NO_FREE_SPEECH)


def check(scenario: Scenario) -> Scenario:
    """Check what the loader cannot, and return the part of the scenario that a purchase needs."""
    if scenario.remote is None:
        scenario = _for_its_order(scenario)
    resolve(scenario.buyer.negotiator, isolated=True)
    # A price list's suppliers share one negotiator, whose plugin need be loaded only once.
    for spec in {id(one.negotiator): one.negotiator for one in scenario.suppliers}.values():
        resolve(spec, isolated=True)
    return scenario


def _for_its_order(scenario: Scenario) -> Scenario:
    """The scenario with only the listings that it orders. Raises `NoSuchItem` if none is left."""
    places = {name_key(line.item): place for place, line in enumerate(scenario.order)}

    def wanted(spec: SupplierSpec) -> tuple[ListingSpec, ...]:
        own = {places.get(name_key(one.item), -1): one for one in reversed(spec.listings)}
        return tuple(own[place] for place in sorted(own) if place >= 0)

    sellers = tuple(
        spec.model_copy(update={"listings": listings})
        for spec in scenario.suppliers
        if (listings := wanted(spec))
    )
    for reference in {spec.catalogue for spec in sellers if spec.catalogue}:
        find_catalogue(reference)
    if not sellers:
        everything = Index(
            Listing(spec.name, spec.name, "", "", one.item, scenario.currency, one.list_price_minor)
            for spec in scenario.suppliers
            for one in spec.listings
        )
        try:
            everything.look_up(scenario.item, scenario.currency)
        except NoSuchItem as miss:
            if (first := scenario.order[0]).where:
                raise InputError(first.placed(str(miss))) from miss
            raise
    return scenario.model_copy(update={"suppliers": sellers})
