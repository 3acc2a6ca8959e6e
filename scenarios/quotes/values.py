"""The values that a desk takes, in its files, its flags and its forms."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from protocol.errors import InputError
from protocol.text import MAX_TEXT_CHARACTERS, clean
from scenarios.amounts import parse_ratio, parse_text
from scenarios.document import Unquoted
from scenarios.problems import quoted
from scenarios.reader import FileValue, many, scalar
from scenarios.values import ITEM

BUNDLED = Path(__file__).parents[1] / "bundled" / "quotes"
EXAMPLES = ("container-freight", "workshop-supplies")
DESK_FILE, RFQ_FILE = "desk.yaml", "rfq.yaml"

_ADDRESS = r"[\w+'-]+(?:\.[\w+'-]+)*@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_EMAIL = re.compile(rf"(?:mailto:)?({_ADDRESS})|[^<>@]*<({_ADDRESS})>", re.ASCII | re.I)
_MAX_EMAIL_LENGTH = 254
_SIGN = re.compile(r"\s?(?:[%\uff05]|per ?cent)(?: off)?$", re.I)


def read_percent(typed: str, doubtful_from: Decimal = Decimal(1)) -> Decimal:
    """`12%` or `0.12`, as a share.

    From `doubtful_from` up, a fraction with no sign is as likely to be meant in per cent, and is
    refused with both of its readings.
    """
    typed = typed.strip()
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


def read_discount(typed: str) -> Decimal:
    """Half off is no likelier than half of one per cent."""
    return read_percent(typed, Decimal("0.5"))


def read_step(typed: str) -> Decimal:
    """A step is usually under one per cent, so 0.25 is hardly a quarter of the price."""
    return read_percent(typed, Decimal("0.05"))


def read_percent_field(typed: str) -> Decimal:
    """A form's field that is labelled in per cent: 12 is 12%, and 0.12 is asked about."""
    is_in_points = _share(typed) is None and _share(f"{typed}%") is not None
    return read_percent(f"{typed}%" if is_in_points else typed, Decimal(0))


def discount_at(typed: str, where: str, read: Callable[[str], Decimal] = read_discount) -> Decimal:
    """`read` knows what a bare number means in the flag or the field that `where` names."""
    try:
        return read(typed)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error


def read_reason(typed: str) -> str:
    if len(reason := clean(typed, len(typed))) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The reason is over {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
    return reason


def in_percent(share: Decimal) -> str:
    """The spelling that is read back as exactly this share."""
    return f"{(share * 100).normalize():f}%"


def _share(typed: str) -> Decimal | None:
    with suppress(ValueError):
        if (share := parse_ratio(typed)) < 1:
            return share
    return None


def _read_email(typed: str) -> str:
    typed = parse_text(typed, _MAX_EMAIL_LENGTH)
    if (match := _EMAIL.fullmatch(typed)) is None:
        raise ValueError(f"{quoted(typed)} is not one email address, such as buying@example.com.")
    return match[1] or match[2]


def filled(entry: FileValue) -> list[FileValue]:
    """A list's entries, less any dash with nothing after it."""
    return [one for one in entry.items() if one.node.value is not None]


def _names(entry: FileValue) -> list[FileValue]:
    """`a, b` is two names, with or without its brackets. A name with a comma needs quotes."""
    if isinstance(entry.node.value, Unquoted):
        return [part for part in entry.cut(",;") if part.text.strip()]
    return filled(entry)


NAMES = many(ITEM, split=_names)
PERCENT, DISCOUNT, STEP, EMAIL = map(scalar, (read_percent, read_discount, read_step, _read_email))
