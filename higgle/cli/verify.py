"""`higgle verify`."""

from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_fields, say_json

if TYPE_CHECKING:
    from higgle.operations.verify import Verification

_SUBJECTS = {
    "record": "Both parties signed these terms.",
    "run": "Both parties signed these terms, and the purchase's figures agree with them.",
    "message": "The sender signed this message.",
    "messages": "Each message was signed by its sender. Nothing shows that the list is whole.",
}


def verify(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="RECORD.json", help="A record, signed offers, or `higgle run --json` output."
        ),
    ],
    dids: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON that maps each DID to its document.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Check a transaction record offline, and say which fields no signature covers."""
    from higgle.operations.verify import verify_file

    verdict = verify_file(file, dids)
    if json:
        say_json(verdict)
    elif verdict.valid:
        _say_valid(verdict)
    else:
        say(f"NOT VALID. {verdict.problem}")
    if not verdict.valid:
        raise typer.Exit(1)


def _say_valid(verdict: "Verification") -> None:
    from json import dumps

    say(f"Valid. {_SUBJECTS[verdict.kind]}")
    terms = verdict.terms if isinstance(verdict.terms, dict) else {}
    say_fields(
        [("signer", did) for did in verdict.signers]
        + [(name, dumps(value, ensure_ascii=False)) for name, value in terms.items()]
    )
    if "total_value" in terms:
        say("Amounts are in the currency's minor units, as cents are the dollar's.")
    say("No signature covers these fields, so anyone could have changed them:")
    for line in wrap(", ".join(verdict.unsigned) or "none", 96):
        say(f"  {line}")
    if verdict.kind in ("record", "run"):
        say("offer_chain_hash is unchecked: a record does not hold the earlier offers.")
