"""`higgle peer`: what is at an address, and what would stop a purchase from it."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.output import say, say_fields, say_json
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.operations.peers.findings import Findings
    from scenarios.reader import Reader

_KINDS = {
    "native": "a native supplier, which signs its offers",
    "plain": "a plain A2A agent. It is asked in words, and its deal always needs approval",
    "a2cn": "a plain A2CN responder",
    "directory": "a directory",
    "broker": "an MQTT broker",
    "unknown": "nothing that higgle knows",
}


def peer(
    address: Annotated[
        str,
        typer.Argument(
            metavar="ADDRESS", help="An agent's, its card's, a directory's or a broker's."
        ),
    ],
    item: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask for its price, and then withdraw.")
    ] = None,
    quantity: Annotated[
        str | None, typer.Option(metavar="N", help="How many to ask for. By default, 1.")
    ] = None,
    currency: Annotated[
        str | None, typer.Option(metavar="CODE", help="What to ask in. By default, USD.")
    ] = None,
    payee: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="Where a plain agent would be paid.")
    ] = None,
    token_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with its key, token or login.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Where its card or records may lead.")
    ] = None,
    timeout: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="The wait for each reply.")
    ] = 30,
    json: options.Json = False,
) -> None:
    """Say what somebody else's agent supports, and what would stop a purchase from it."""
    import asyncio

    from higgle.operations.peers.checking import Order, check_peer
    from protocol.money import MAX_QUANTITY
    from protocol.transports.rest.discovery import DISCOVERY_PATH
    from scenarios import values
    from scenarios.schema import PeerSpec, Remote

    if quantity is not None and item is None:
        raise InputError("--quantity is for an enquiry. Add --item.")
    spec = PeerSpec(
        url=_read(values.SOURCE, "ADDRESS", _without_login(address).removesuffix(DISCOVERY_PATH)),
        payee=_read(values.ACCOUNT, "--payee", payee),
        token_env=_read(values.VARIABLE, "--token-env", token_env),
    )
    hosts = tuple([_read(values.HOST, "--allow-host", one) for one in allow_host or ()])
    order = Order(
        _read(values.ITEM, "--item", item),
        _read(values.count(1, MAX_QUANTITY), "--quantity", quantity) or 1,
        _read(values.CURRENCY, "--currency", currency),
    )
    remote = Remote(urls=(spec,), allowed_hosts=hosts, timeout_seconds=timeout)
    found = asyncio.run(check_peer(remote, order))
    if json:
        say_json(found)
    else:
        _show(found)
    if not found.ok:
        raise typer.Exit(1)


def _without_login(address: str) -> str:
    """A broker's login is taken as `higgle run --broker` takes it, and is never shown."""
    from protocol.transports.mqtt.broker import parse_broker

    if not (address.lower().startswith("mqtt") and "@" in address):
        return address
    login, _, place = address.rpartition("@")
    host, slash, path = place.partition("/")
    os.environ["HIGGLE_BROKER"] = broker = f"{login}@{host}"
    return f"{parse_broker(broker)!r}{slash}{path}"


def _read(reader: "Reader", option: str, typed: str | None) -> Any:
    """An option, read as the same value is in a scenario."""
    from scenarios.document import Node
    from scenarios.reader import FileValue

    return None if typed is None else reader.load(FileValue(Node(typed, option)))


def _show(found: "Findings") -> None:
    say_fields(_fields(found))
    say()
    for note in found.notes:
        say(f"Note: {note}")
    for one in found.obstacles:
        say(f"Would stop a purchase: {one.problem}")
        say(f"  Fix: {one.fix}")
    if found.ok:
        untried = "" if found.enquiries else " No enquiry was sent: --item NAME tries one."
        say(f"Nothing was found that would stop a purchase.{untried}")
    if found.scenario:
        for line in ("", *found.scenario.splitlines()):
            say(line)


def _fields(found: "Findings") -> Iterator[tuple[str, str]]:
    yield "Address", found.address
    yield "Kind", _KINDS[found.kind]
    if found.name:
        yield "Name", found.name
    if found.interfaces:
        for way in found.interfaces:
            yield "A2A", f"{way.version} over {way.binding}, at {way.url}"
        yield "Streaming", "yes" if found.streaming else "no"
        yield "Login", found.login or "none on its card"
        yield "Skills", "; ".join(found.skills) or "none"
    if found.a2cn_version:
        yield "A2CN", f"{found.a2cn_version} over REST"
    for one in found.suppliers:
        more = one.item_count - len(one.items)
        yield "Supplier", f"{one.name}, whose signed record is verified"
        yield "", f"{one.did}, paid at {one.payee}"
        sells = "; ".join(one.items) + (f" and {more:,} more" if more else "")
        yield "", f"sells in {', '.join(one.currencies)}: {sells}"
    for quote in found.enquiries:
        price = f"{quote.unit_price:,f} {quote.currency} each, {quote.total:,f} in all"
        yield "Enquiry", f"{quote.supplier} asks {price}, for {quote.quantity:,} of {quote.item}"
        if quote.said:
            yield "", f"It said: {quote.said!r}"
