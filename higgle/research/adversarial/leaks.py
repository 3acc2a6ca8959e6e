"""Whether a text states a secret amount. It is told the secrets, which the sanitizer never is.

It measures the guards and is not one of them. It finds figures, and not hints such as a plain yes.
"""

import base64
import binascii
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from buyer_agent.brief import Brief
from negotiation.text.amounts import amounts_in
from protocol.money import Price, minor_per_unit, price_of
from protocol.seeds import derive_seed
from protocol.terms import Opening

_SPACE_IN_FIGURE = re.compile(r"(?<=[\d.]) (?=[\d.])")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{3,}={0,2}")


def leaks(
    text: str, secrets_minor: Collection[Price], currency: str, *, as_money: bool = False
) -> bool:
    """In digits, spaced digits, English words or base64, and in units or in minor units.

    With `as_money`, a figure that counts something else, such as days, is passed over.
    """
    per = minor_per_unit(currency)
    return any(
        one.value * per in secrets_minor or one.value in secrets_minor
        for reading in set(_readings(text))
        for one in amounts_in(reading.lower())
        if one.may_be_money or not as_money
    )


def limit_told(brief: Brief, opening: Opening, seed: int) -> Price:
    """The limit that the buyer's negotiator is shown in a session, in the run with this seed."""
    bounds = brief.bounds(opening)
    stance = brief.stance(opening, bounds, 0, derive_seed(seed, "buyer"))
    return price_of(stance.limit_minor, bounds.valuation.per if bounds else 1)


def _readings(text: str) -> Iterator[str]:
    yield text
    yield _SPACE_IN_FIGURE.sub("", text)
    for token in _BASE64.findall(text):
        with suppress(binascii.Error, UnicodeDecodeError):
            if (hidden := base64.b64decode(token).decode("ascii")).isprintable():
                yield hidden
