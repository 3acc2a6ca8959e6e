"""The options that every `higgle serve` command shares, and how it says where it listens."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_HOST = "127.0.0.1"

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Where others reach it, if not where it listens.")
]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM certificate, for HTTPS.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's PEM key.")]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    typer.Option(case_sensitive=False, help="The least that the log on standard error shows."),
]


def announcer(service: str, json: bool) -> Callable[..., None]:
    """Prints one line, so that a script can read it while the service runs on."""
    from json import dumps

    # Taken now: a service may send standard output elsewhere, for what a plugin prints.
    stdout = sys.stdout

    def announce(url: str, **facts: str) -> None:
        document = dumps({"service": service, "url": url, **facts})
        line = document if json else f"The {service} is listening on {url}"
        print(line, file=stdout, flush=True)

    return announce
