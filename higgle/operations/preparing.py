"""What is checked, and asked of the suppliers, before a purchase is stored."""

from higgle.store.store import Transport
from higgle.world.checks import check
from higgle.world.hosting import check_mqtt
from protocol.currencies import USD
from protocol.errors import InputError
from protocol.exchange import NoRateError
from protocol.money import Price
from protocol.rulebook import MAX_WIRE_ROUNDS
from protocol.transports.mqtt.broker import named_broker, parse_broker
from protocol.urls import is_broker_url, split_broker_url
from scenarios.schema import NO_FREE_SPEECH, Remote, Scenario


def obstacle(scenario: Scenario, transport: Transport) -> str | None:
    """Why a valid scenario cannot be run and paid for over this transport."""
    if scenario.speech == "free":
        return NO_FREE_SPEECH
    if scenario.currency != USD and scenario.exchange_rate is None:
        return f"A purchase is paid in USDC, and {NoRateError(scenario.currency)}"
    if scenario.remote is not None and transport == "local":
        return "These suppliers are reached by their URLs. Leave out --transport local."
    if scenario.remote is not None and transport == "a2cn" and _brokers_in(scenario.remote):
        return "A2CN's REST binding does not go through a broker. Leave out --transport a2cn."
    if scenario.remote is not None and scenario.mechanism_type.is_auction:
        return "Suppliers that others run haggle. Remove `mechanism`, or list the suppliers."
    if transport != "local" and scenario.rounds > MAX_WIRE_ROUNDS:
        return (
            f"A2CN allows {MAX_WIRE_ROUNDS} rounds on the wire, and this scenario has "
            f"{scenario.rounds}. Lower `rounds`, or use --transport local."
        )
    return None


def checked(scenario: Scenario, transport: Transport) -> Scenario:
    """As far as can be told without asking anybody. Raises `InputError`."""
    if (problem := obstacle(scenario, transport)) is not None:
        raise InputError(problem)
    return check(scenario)


async def prepare(scenario: Scenario, transport: Transport) -> Scenario:
    """Refuse bad input before anything is stored or served."""
    scenario = checked(scenario, transport)
    if transport == "mqtt" and scenario.remote is not None:
        scenario = scenario.model_copy(update={"remote": _through_a_broker(scenario.remote)})
    elif transport == "mqtt":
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


def _brokers_in(remote: Remote) -> list[str]:
    return [split_broker_url(one.url)[0] for one in remote.peers if is_broker_url(one.url)]


def _through_a_broker(remote: Remote) -> Remote:
    """The purchase keeps the broker's address, so that a later command finds its suppliers."""
    broker = named_broker() or next(map(parse_broker, _brokers_in(remote)), None)
    if broker is None:
        raise InputError(
            "These suppliers are run by others, so name the broker that they are on, with "
            "--broker URL or HIGGLE_BROKER. Or leave out --transport mqtt."
        )
    return remote.model_copy(update={"broker": repr(broker)})
