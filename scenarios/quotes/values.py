"""What both kinds of file hold, and how either is opened."""

import re
from collections.abc import Callable
from contextlib import suppress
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
_SIGN = re.compile(r"\s?(?:[%\uff05]|per ?cent)(?: off)?$", re.I)


def read_root(path: Path) -> Node:
    label = printable(str(path))
    text = decode(read_bytes(path, limits.MAX_YAML_BYTES))
    return read_document(text, lambda line: f"{label}:{line}")


def read_percent(value: object, doubtful_from: Decimal = Decimal(1)) -> Decimal:
    """`12%` or `0.12`, as a share.

    From `doubtful_from` up, a fraction with no sign is as likely to be meant in per cent, and is
    refused with both of its readings.
    """
    typed = scalar(value).strip()
    number = _SIGN.sub("", typed)
    if re.fullmatch(r"0+([.,]0*)?", number):
        return Decimal(0)
    share, in_points = _share(number), _share(f"{number}%")
    if number != typed and in_points is not None:
        return in_points
    if number == typed and share is not None:
        if share < doubtful_from:
            return share
        raise ValueError(
            f"{quoted(typed)} could mean {in_percent(share)} or {in_percent(share / 100)}. "
            "Write the one that you mean, with its % sign."
        )
    example = in_percent(in_points) if in_points else "15%"
    raise ValueError(f"{quoted(typed)} is not a share under 100%. Write it as in {example}.")


def read_discount(value: object) -> Decimal:
    """Half off is no likelier than half of one per cent."""
    return read_percent(value, Decimal("0.5"))


def read_step(value: object) -> Decimal:
    """A step is usually under one per cent, so 0.25 is hardly a quarter of the price."""
    return read_percent(value, Decimal("0.05"))


def read_percent_field(typed: str) -> Decimal:
    """A form's field that is labelled in per cent: 12 is 12%, and 0.12 is asked about."""
    is_in_points = _share(typed) is None and _share(f"{typed}%") is not None
    return read_percent(f"{typed}%" if is_in_points else typed, Decimal(0))


def in_percent(share: Decimal) -> str:
    """The spelling that is read back as exactly this share."""
    return f"{(share * 100).normalize():f}%"


def _share(typed: str) -> Decimal | None:
    with suppress(ValueError):
        if (share := parse_ratio(typed)) < 1:
            return share
    return None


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
Discount = Annotated[Decimal, PlainValidator(read_discount)]
Step = Annotated[Decimal, PlainValidator(read_step)]
Email = Annotated[str, PlainValidator(_read_email)]
ONE_OR_MORE = BeforeValidator(_listed)
