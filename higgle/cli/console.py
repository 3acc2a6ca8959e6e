"""`higgle serve console`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import listening, options
from higgle.cli.listening import DEFAULT_HOST, announcer
from higgle.cli.output import warn
from protocol.errors import InputError

_Webhook = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="HIGGLE_WEBHOOK_URL",
        help="Announce each waiting deal there, signed with HIGGLE_WEBHOOK_SECRET.",
    ),
]


def console(
    host: listening.Host = DEFAULT_HOST,
    port: listening.Port = 8703,
    public_url: listening.PublicUrl = None,
    tls_cert: listening.TlsCert = None,
    tls_key: listening.TlsKey = None,
    webhook: _Webhook = None,
    # Each open page asks for news every second, which would fill a log of requests.
    log_level: listening.LogLevel = "warning",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Let operators inspect, approve and reject deals in a browser."""
    from higgle.services.endpoint import Endpoint
    from higgle.services.logs import log_as_json
    from higgle.services.runner import run_service
    from higgle.web.console.app import console_service
    from higgle.web.console.operators import Operators
    from higgle.web.console.webhooks import Receiver

    endpoint = Endpoint(host, port, public_url, tls_cert, tls_key)
    if endpoint.is_wildcard and public_url is None:
        raise InputError(
            f"With --host {host}, give the address that operators will type as --public-url. "
            "The console answers to that name alone."
        )
    secret = os.environ.get("HIGGLE_WEBHOOK_SECRET", "")
    receiver = Receiver(webhook, secret) if webhook else None
    options.warn_of_new_store(state)
    if not Operators(state).all():
        warn(f"Nobody can sign in yet. In another terminal, run: {_add_command(state)}")
    log_as_json("console", log_level)
    run_service(
        lambda url: console_service(state, url, receiver), endpoint, announcer("console", json)
    )


def _add_command(state: Path) -> str:
    where = options.state_flag(state)
    return f"higgle operators add NAME --role approver{where}"
