"""What a negotiator is told before the first move."""

from msgspec import Struct

from negotiation.reserve import reserve_under
from negotiation.trust import INITIAL_TRUST
from negotiation.view import View
from protocol.rulebook import Side
from protocol.terms import Opening


class Stance(Struct, frozen=True, gc=False):
    """The private facts that a negotiator is trusted with.

    With no `reserve_minor`, as for a buyer, it is drawn from the seed, just under the limit.
    """

    opening_minor: int
    limit_minor: int
    seed: int
    budget_minor: int | None = None
    situation: str = ""
    reserve_minor: int | None = None
    they_set_rounds: bool = False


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
        stance.reserve_minor or reserve_under(stance.limit_minor, stance.seed),
        stance.budget_minor,
        stance.situation,
        stance.seed,
        INITIAL_TRUST,
        (),
        (),
        (),
        they_set_rounds=stance.they_set_rounds,
    )
