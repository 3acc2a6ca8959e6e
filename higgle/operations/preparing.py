"""What is checked, and asked of the suppliers, before a purchase is stored."""

from higgle.store.store import Transport
from higgle.world.checks import check
from higgle.world.hosting import check_mqtt
from protocol.currencies import USD
from protocol.errors import InputError
from protocol.exchange import NoRateError
from protocol.money import Price
from protocol.rulebook import MAX_WIRE_ROUNDS
from scenarios.schema import NO_FREE_SPEECH, Scenario


def obstacle(scenario: Scenario, transport: Transport) -> str | None:
    """Why a valid scenario cannot be run and paid for over this transport."""
    if scenario.speech == "free":
        return NO_FREE_SPEECH
    if scenario.currency != USD and scenario.exchange_rate is None:
        return f"A purchase is paid in USDC, and {NoRateError(scenario.currency)}"
    if scenario.remote is not None and transport in ("local", "mqtt"):
        return f"These suppliers are reached by their URLs. Leave out --transport {transport}."
    if scenario.remote is not None and scenario.mechanism_type.is_auction:
        return "Suppliers that others run haggle. Remove `mechanism`, or list the suppliers."
    if transport != "local" and scenario.rounds > MAX_WIRE_ROUNDS:
        return (
            f"A2CN allows {MAX_WIRE_ROUNDS} rounds on the wire, and this scenario has "
            f"{scenario.rounds}. Lower `rounds`, or use --transport local."
        )
    return None


async def prepare(scenario: Scenario, transport: Transport) -> Scenario:
    """Refuse bad input before anything is stored or served."""
    if (problem := obstacle(scenario, transport)) is not None:
        raise InputError(problem)
    scenario = check(scenario)
    if transport == "mqtt":
        await check_mqtt()
    _, notices = await sellers(scenario)
    return scenario.model_copy(update={"notices": (*scenario.notices, *notices)})


async def sellers(scenario: Scenario) -> tuple[list[tuple[str, Price]], list[str]]:
    """Each seller's name and list price, and notices, for a scenario that `check` returned."""
    if scenario.remote is None:
        return [(one.name, one.listings[0].list_price_minor) for one in scenario.suppliers], []
    from higgle.world.remote import survey

    listings, notices = await survey(scenario, scenario.remote)
    return [(one.supplier, one.list_price_minor) for one in listings], notices
