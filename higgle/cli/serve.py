"""`higgle serve`: one party as a service of its own."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

import typer
from starlette.types import ASGIApp

from higgle.cli import models, options
from higgle.cli.conversations import CHAT_PORT
from higgle.cli.output import quietly, say, say_result, warn
from higgle.services.serving import ServiceRunner
from protocol.errors import InputError
from protocol.http.endpoint import Endpoint
from protocol.urls import LOOPBACK, check_url
from protocol.withheld import CHAIN_URL, WALLET_KEY, whole_environment

_LOCAL_BALANCE_MINOR = 1_000_000_00

app = typer.Typer(help="Run one service, on loopback by default.", no_args_is_help=True)

_Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
_Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
_PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Where others reach it, if not where it listens.")
]
_Cert = Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM certificate, for HTTPS.")]
_Key = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's PEM key.")]
_LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    typer.Option(case_sensitive=False, help="The least that the log on standard error shows."),
]


@app.command()
def console(
    host: _Host = LOOPBACK,
    port: _Port = 8703,
    public_url: _PublicUrl = None,
    tls_cert: _Cert = None,
    tls_key: _Key = None,
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="HIGGLE_WEBHOOK_URL",
            help="Announce each waiting deal there, signed with HIGGLE_WEBHOOK_SECRET.",
        ),
    ] = None,
    webhook_all: Annotated[
        bool, typer.Option("--webhook-all", help="Also announce conversations and quotes.")
    ] = False,
    # Each open page asks for news every second, which would fill a log of requests.
    log_level: _LogLevel = "warning",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Let operators inspect, approve and reject deals in a browser."""
    from higgle.operations import notifications
    from higgle.store.store import Store
    from higgle.web.console.app import console_service
    from higgle.web.console.operators import Operators

    endpoint = Endpoint(host, port, public_url, tls_cert, tls_key)
    if endpoint.is_nameless:
        raise InputError(
            f"With --host {host}, give the address that operators will type as --public-url. "
            "The console answers to that name alone."
        )
    notifier = notifications.configured(webhook, webhook_all)
    options.warn_of_new_store(state)
    with Store(state) as store:
        if not Operators(store).all():
            command = f"higgle operators add NAME --role approver{options.state_flag(state)}"
            warn(f"Nobody can sign in yet. In another terminal, run: {command}")
    runner = ServiceRunner("console", endpoint, log_level, json)
    runner.run(lambda url: console_service(state, url, notifier))


@app.command()
def chat(
    host: _Host = LOOPBACK,
    port: _Port = CHAT_PORT,
    public_url: _PublicUrl = None,
    tls_cert: _Cert = None,
    tls_key: _Key = None,
    # Each open page asks for news every two seconds, which would fill a log of requests.
    log_level: _LogLevel = "warning",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Serve the chat page that `higgle conversations link` points to."""
    from higgle.web.chat.app import chat_service

    endpoint = Endpoint(host, port, public_url, tls_cert, tls_key)
    options.warn_of_new_store(state)
    ServiceRunner("chat", endpoint, log_level, json).run(lambda url: chat_service(state, url))


@app.command()
def directory(
    host: _Host = LOOPBACK,
    port: _Port = 8700,
    tls_cert: _Cert = None,
    tls_key: _Key = None,
    log_level: _LogLevel = "info",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Keep suppliers' signed records, for buyers to search."""
    from directory.server import create_app

    endpoint = Endpoint(host, port, None, tls_cert, tls_key)
    runner = ServiceRunner("directory", endpoint, log_level, json)
    runner.run(lambda url: nullcontext(create_app(state / "directory.sqlite")), has_health=True)


@app.command()
def supplier(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The supplier's own YAML file.")],
    directory: Annotated[
        str | None, typer.Option(metavar="URL", help="Where to publish, in place of the file's.")
    ] = None,
    broker: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="HIGGLE_BROKER", help="An MQTT broker to answer on too."
        ),
    ] = None,
    host: _Host = LOOPBACK,
    port: _Port = 8701,
    public_url: _PublicUrl = None,
    tls_cert: _Cert = None,
    tls_key: _Key = None,
    log_level: _LogLevel = "info",
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draw from this seed, and not from the private key."),
    ] = None,
    max_cost: models.MaxCost = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Sell to any buyer that speaks A2CN, with a key and a store of its own."""
    from higgle.services.supplier import SupplierService, own_store
    from protocol.transports.mqtt.broker import parse_broker
    from scenarios.supplier_file import load_supplier

    loaded, endpoint = load_supplier(file), Endpoint(host, port, public_url, tls_cert, tls_key)
    if directory is not None:
        loaded = loaded.model_copy(update={"directory": check_url(directory, "--directory")})
    if endpoint.is_nameless:
        raise InputError(f"Buyers cannot call {host!r}. Give their address for it as --public-url.")
    mqtt = parse_broker(broker) if broker else None
    runner = ServiceRunner("supplier", endpoint, log_level, json)
    with quietly(), own_store(state, loaded.supplier.name) as store:
        service = SupplierService(loaded, store, seed, mqtt, max_cost)
        runner.run(service.serve, has_health=True, did=service.identity.did)


@app.command()
def mcp(
    file: options.ScenarioFile = "demo",
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    transport: Annotated[
        Literal["a2a", "mqtt", "a2cn", "local"],
        typer.Option(help="How suppliers are reached, as for `higgle run`."),
    ] = "a2a",
    allow_again: Annotated[
        bool,
        typer.Option("--allow-again", help="Serve nothing, and allow a client one more purchase."),
    ] = False,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Seat an MCP client, on standard input and output, as the buyer's negotiator."""
    from higgle.operations.client_purchases import allow_again as allow
    from higgle.services.mcp import NEEDS_EXTRA, is_installed
    from scenarios.load import load_scenario

    if allow_again:
        scenario = load_scenario(file, options.overrides(settings))
        with options.open_store(state) as store:
            ids = allow(store, scenario, options.actor(by))
        news = f"After {', '.join(ids)}, a client may" if ids else "A client already may"
        say_result(json, {"allowed_after": ids}, f"{news} make one purchase of these items.")
        return
    if not is_installed():
        raise InputError(NEEDS_EXTRA)
    from higgle.services.mcp.server import own_stdout, serve_stdio

    with own_stdout() as wire:
        serve_stdio(wire, load_scenario(file, options.overrides(settings)), seed, transport, state)


@app.command("stripe-sim")
def stripe_sim(
    port: _Port = 8702,
    log_level: _LogLevel = "info",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Stand in for Stripe, for buyers that set HIGGLE_STRIPE_URL. Loopback only.

    With HIGGLE_CHAIN_URL, it takes payments from wallets on that chain, and no others.
    """
    from settlement.rails.stripe_kinds import SIMULATOR_FILE
    from settlement.rails.stripe_sim.app import Simulator
    from settlement.rails.wallet import settings

    if chain_url := settings.chain_url(whole_environment()):
        settings.check_installed()

    @asynccontextmanager
    async def service(url: str) -> AsyncIterator[ASGIApp]:
        async with simulator.watching(chain_url):
            if simulator.watcher is not None:
                await simulator.watcher.usdc()
            yield simulator.app

    runner = ServiceRunner("stripe-sim", Endpoint(port=port), log_level, json)
    with Simulator(state / SIMULATOR_FILE) as simulator:
        runner.run(service)


@app.command()
def chain(port: _Port = 8705, json: options.Json = False) -> None:
    """Run a local chain with USDC and a funded wallet, and print the variables that use it."""
    from settlement.rails.wallet import chain_tools, settings

    settings.check_installed()
    from settlement.rails.wallet.local_chain import local_chain

    if chain_tools.anvil() is None:
        warn(f"Installing anvil and USDC's contracts with npm, into {chain_tools.folder()}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_chain(chain_tools.install(), port) as running:
        address, key = running.new_wallet(_LOCAL_BALANCE_MINOR)
        if json:
            say(dumps({"service": "chain", "url": running.url, "wallet": address, "key": key}))
        else:
            say(f"# {address} holds {_LOCAL_BALANCE_MINOR // 100:,} test USDC, until this stops.")
            say(f"export {CHAIN_URL}={running.url}")
            say(f"export {WALLET_KEY}={key}")
        running.wait()
