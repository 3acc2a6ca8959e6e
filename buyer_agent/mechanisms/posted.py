"""Posted prices: the buyer pays the list price, or leaves."""

from collections.abc import Sequence
from typing import ClassVar

from buyer_agent.mechanisms.mechanism import BIDDERS, Mechanism
from buyer_agent.needs import Steps
from buyer_agent.negotiation import TO_MOVE, Negotiation, exchange
from negotiation.seat import Choice
from protocol.rulebook import OFFER


class PostedPrice(Mechanism, frozen=True):
    """Code offers each list price that is within the limit. Those that take it are agreed."""

    name: ClassVar[str] = "posted-price"
    is_auction = True

    def reach(self, negotiations: Sequence[Negotiation]) -> Steps[None]:
        yield from exchange(negotiations)
        while due := [one for one in negotiations if one.standing is TO_MOVE]:
            for one in due:
                _move(one)
            yield from exchange(negotiations)

    def bidder(self, bidders: int) -> tuple[str, dict[str, float]]:
        return f"{BIDDERS}:Poster", {}


def _move(one: Negotiation) -> None:
    view = one.seat.view()
    if view.my_offers:
        one.leave("walked_away", "The supplier did not take its own list price.")
    elif view.within_limit(view.list_price_minor):
        listed = one.seat.session.opening.list_terms
        one.play(Choice(OFFER, listed, why="The list price is within the limit."))
    else:
        one.leave("walked_away", "The list price is more than the buyer will pay.")
