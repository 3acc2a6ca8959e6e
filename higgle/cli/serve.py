"""`higgle serve`: one party as a service of its own."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import console, conversations, listening, models, options
from higgle.cli.listening import DEFAULT_HOST, announcer
from higgle.cli.output import quietly, reports_errors
from protocol.errors import InputError

app = typer.Typer(help="Run one service, on loopback by default.", no_args_is_help=True)
app.command()(reports_errors(console.console))
app.command("chat")(reports_errors(conversations.serve_chat))


@app.command()
@reports_errors
def directory(
    host: listening.Host = DEFAULT_HOST,
    port: listening.Port = 8700,
    tls_cert: listening.TlsCert = None,
    tls_key: listening.TlsKey = None,
    log_level: listening.LogLevel = "info",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Keep suppliers' signed records, for buyers to search."""
    from higgle.services.directory import directory_service
    from higgle.services.endpoint import Endpoint
    from higgle.services.logs import log_as_json
    from higgle.services.runner import run_service

    log_as_json("directory", log_level)
    run_service(
        lambda url: directory_service(state),
        Endpoint(host, port, None, tls_cert, tls_key),
        announcer("directory", json),
        adds_health=False,
    )


@app.command()
@reports_errors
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
    host: listening.Host = DEFAULT_HOST,
    port: listening.Port = 8701,
    public_url: listening.PublicUrl = None,
    tls_cert: listening.TlsCert = None,
    tls_key: listening.TlsKey = None,
    log_level: listening.LogLevel = "info",
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draw from this seed, and not from the private key."),
    ] = None,
    max_cost: models.MaxCost = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Sell to any buyer that speaks A2CN, with a key and a store of its own."""
    from higgle.services.endpoint import Endpoint
    from higgle.services.logs import log_as_json
    from higgle.services.runner import run_service
    from higgle.services.supplier import SupplierService, own_store
    from protocol.transports.mqtt.broker import parse_broker
    from protocol.urls import check_url
    from scenarios.supplier_file import load_supplier

    loaded, endpoint = load_supplier(file), Endpoint(host, port, public_url, tls_cert, tls_key)
    if directory is not None:
        loaded = loaded.model_copy(update={"directory": check_url(directory, "--directory")})
    if endpoint.is_wildcard and public_url is None:
        raise InputError(f"Buyers cannot call {host!r}. Give their address for it as --public-url.")
    mqtt, announce = parse_broker(broker) if broker else None, announcer("supplier", json)
    log_as_json("supplier", log_level)
    with quietly(), own_store(state, loaded.supplier.name) as store:
        service = SupplierService(loaded, store, seed, mqtt, max_cost)
        did = service.identity.did
        run_service(service.serve, endpoint, partial(announce, did=did), adds_health=False)


@app.command("stripe-sim")
@reports_errors
def stripe_sim(
    port: listening.Port = 8702,
    log_level: listening.LogLevel = "info",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Stand in for Stripe, for buyers that set HIGGLE_STRIPE_URL. Loopback only."""
    from higgle.services.endpoint import Endpoint
    from higgle.services.logs import log_as_json
    from higgle.services.runner import run_service
    from settlement.rails.connect import SIMULATOR_FILE
    from settlement.rails.stripe_sim.app import Simulator

    log_as_json("stripe-sim", log_level)
    with Simulator(state / SIMULATOR_FILE) as simulator:
        run_service(
            lambda url: nullcontext(simulator.app),
            Endpoint(DEFAULT_HOST, port),
            announcer("stripe-sim", json),
        )
