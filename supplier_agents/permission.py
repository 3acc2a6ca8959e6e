"""The question that a sale asks before each offer leaves."""

from collections.abc import Callable
from fractions import Fraction

from msgspec import Struct

from negotiation.view import Wait
from protocol.rulebook import Move
from protocol.terms import Opening, Terms


class PermitRequest(Struct, frozen=True):
    """An offer that the policy allows. `discount` counts what is given away in terms too."""

    opening: Opening
    terms: Terms
    move: Move
    firm: bool
    sequence: int
    discount: Fraction
    needs_approval: bool


# Returns None to allow the offer, or the cause for refusing it. Returns `Wait` while a person
# decides, and is then asked again. It must give the same answer to the same request.
Permit = Callable[[PermitRequest], str | Wait | None]

# The terms that a person was last asked about in a session, unless the answer was no.
Recall = Callable[[str], Terms | None]
