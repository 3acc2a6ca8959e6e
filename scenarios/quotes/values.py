"""What both kinds of file hold, and how either is opened."""

import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator

from scenarios import limits
from scenarios.amounts import parse_ratio, parse_text
from scenarios.document import Node, read_document
from scenarios.files import decode, read_bytes
from scenarios.problems import printable, quoted
from scenarios.values import scalar

BUNDLED = Path(__file__).parents[1] / "bundled" / "quotes"

_ADDRESS = r"[\w+'-]+(?:\.[\w+'-]+)*@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_EMAIL = re.compile(rf"(?:mailto:)?({_ADDRESS})|[^<>@]*<({_ADDRESS})>", re.ASCII | re.I)
_MAX_EMAIL_LENGTH = 254


def read_root(path: Path) -> Node:
    label = printable(str(path))
    text = decode(read_bytes(path, limits.MAX_YAML_BYTES))
    return read_document(text, lambda line: f"{label}:{line}")


def read_percent(value: object) -> Decimal:
    typed = scalar(value).strip()
    if re.fullmatch(r"0+([.,]0*)? ?%?", typed):
        return Decimal(0)
    try:
        if (share := parse_ratio(typed)) < 1:
            return share
    except ValueError:
        pass
    raise ValueError(f"{quoted(typed)} is not a share under 100%. Write it as in 15% or 0.15.")


def _read_email(value: object) -> str:
    typed = parse_text(scalar(value), _MAX_EMAIL_LENGTH)
    if (match := _EMAIL.fullmatch(typed)) is None:
        raise ValueError(f"{quoted(typed)} is not one email address, such as buying@example.com.")
    return match[1] or match[2]


def _listed(typed: Any) -> Any:
    return [one for one in typed if one is not None] if isinstance(typed, list) else [typed]


def some(what: str) -> Callable[[Any], Any]:
    def check(found: Any) -> Any:
        if not found:
            raise ValueError(f"give at least one {what}.")
        return found

    return check


Percent = Annotated[Decimal, PlainValidator(read_percent)]
Email = Annotated[str, PlainValidator(_read_email)]
ONE_OR_MORE = BeforeValidator(_listed)
