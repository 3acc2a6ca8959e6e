"""The default negotiator's constants. `make fit` searches their ranges, and writes fitted.json."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct


class Buying(Struct, frozen=True, forbid_unknown_fields=True):
    """Prices are shares of the list price, so that its bids say nothing of its limit."""

    floor: Annotated[float, Meta(ge=0.68, le=0.82)]
    """The lowest cost that it expects of a supplier."""
    reach: Annotated[float, Meta(ge=0, le=0.5)]
    """Of the way from that floor to the best price in sight: where its bids end."""
    curve: Annotated[float, Meta(ge=0.5, le=2)]
    """The power of time by which it gets there."""
    most_of_reserve: Annotated[float, Meta(ge=0.96, le=1)]
    """Where its climb stops, if its limit is too low for that bid. A lower share would win a little
    more, but stop most climbs, and so show most buyers' reserves."""
    meet: Annotated[float, Meta(ge=0.78, le=0.84)]
    """The furthest that it goes to meet a supplier that answers its concessions."""
    undercut: Annotated[float, Meta(ge=0, le=0.05)]
    """How far it stays under an ask that it has, or expects."""
    token: Annotated[float, Meta(ge=0.03, le=0.1)]
    """What it gives over all the rounds, even for nothing."""
    hidden: Annotated[float, Meta(ge=0.04, le=0.16)]
    """The least that it takes an ask to hide, however low that is."""
    caution: Annotated[float, Meta(ge=0, le=3)]
    """What the saving in an ask that has stopped falling weighs, against what it may hide."""
    alarm: Annotated[float, Meta(ge=0.1, le=0.6)]
    """The share of the rounds after which a supplier that leaves is a warning of the others."""
    alarmed_bid: Annotated[float, Meta(ge=0.72, le=0.88)]
    """What it then hurries to bid."""
    alarmed_caution: Annotated[float, Meta(ge=0, le=3)]
    """`caution`, after that warning, and for any ask."""


class Selling(Struct, frozen=True, forbid_unknown_fields=True):
    floor: Annotated[float, Meta(ge=0.5, le=0.85)]
    """The share of the list price that its asks stay over, however low its cost."""
    curve: Annotated[float, Meta(ge=0.3, le=4)]
    """The power of time by which it gets there."""
    settle: Annotated[float, Meta(ge=0, le=1)]
    """Of the way from its reserve up to its last ask: the lowest last bid that it takes."""


class Constants(Struct, frozen=True):
    buying: Buying
    selling: Selling


FILE = Path(__file__).with_name("fitted.json")
FITTED = msgspec.json.decode(FILE.read_bytes(), type=Constants)
