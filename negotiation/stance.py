"""What a negotiator is told before the first move."""

from msgspec import Struct

from negotiation.trust import INITIAL_TRUST
from negotiation.view import View
from protocol.rulebook import Side
from protocol.terms import Opening


class Stance(Struct, frozen=True, gc=False):
    """The private facts that a negotiator is trusted with."""

    opening_minor: int
    limit_minor: int
    seed: int
    budget_minor: int | None = None
    situation: str = ""


def first_view(opening: Opening, side: Side, counterparty: str, stance: Stance) -> View:
    return View(
        side,
        0,
        opening.rounds,
        False,
        counterparty,
        opening.item,
        opening.currency,
        opening.list_terms.quantity,
        opening.list_terms.unit_price_minor,
        stance.opening_minor,
        stance.limit_minor,
        stance.budget_minor,
        stance.situation,
        stance.seed,
        INITIAL_TRUST,
        (),
        (),
        (),
    )
