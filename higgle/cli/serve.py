"""`higgle serve`: one party as a service of its own."""

from contextlib import nullcontext

import typer

from higgle.cli import listening, options
from higgle.cli.listening import DEFAULT_HOST, announcer
from higgle.cli.output import reports_errors

app = typer.Typer(help="Run one service, on loopback by default.", no_args_is_help=True)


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
