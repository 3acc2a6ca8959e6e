"""A purchase's negotiations, one for each supplier, as the buyer's journal tells them."""

from collections.abc import Sequence

from msgspec import Struct, field

from higgle.store.log import PurchaseLog
from higgle.store.result import Ending
from higgle.web.console.chart import Prices
from negotiation.journal import Agreed, Awarded, Event, Guarded, Moved
from protocol.acts import Act
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.terms import Opening, Terms


class NegotiationRow(Struct):
    """`entries` are the moves and, in their places, what the buyer decided in private."""

    opening: Opening
    ending: Ending
    is_winner: bool
    was_awarded: bool = False
    entries: list[Moved | Guarded | Agreed] = field(default_factory=list)

    @property
    def moves(self) -> list[Moved]:
        return [entry for entry in self.entries if isinstance(entry, Moved)]

    @property
    def last_offer(self) -> Act | None:
        offers = self._offers(SUPPLIER)
        return offers[-1][0].act if offers else None

    @property
    def last_terms(self) -> Terms:
        offers = self._offers(SUPPLIER)
        return offers[-1][1] if offers else self.opening.list_terms

    @property
    def asks(self) -> Prices:
        """They begin with the list price, as round 0."""
        return [(0, self.opening.list_terms.unit_price_minor), *self._prices(SUPPLIER)]

    @property
    def bids(self) -> Prices:
        return self._prices(BUYER)

    def _prices(self, side: Side) -> Prices:
        return [(moved.round, terms.unit_price_minor) for moved, terms in self._offers(side)]

    def _offers(self, side: Side) -> list[tuple[Moved, Terms]]:
        sent = [moved for moved in self.moves if moved.act.sender is side]
        return [(moved, moved.act.terms) for moved in sent if moved.act.terms]


def read_negotiations(story: PurchaseLog, events: Sequence[Event]) -> list[NegotiationRow]:
    """The winner first, and then by landed cost."""
    found = {
        session_id: NegotiationRow(opening, story.endings[session_id], session_id == story.winner)
        for session_id, opening in story.openings.items()
    }
    for event in events:
        if isinstance(event, Moved | Guarded | Agreed):
            found[event.session_id].entries.append(event)
        elif isinstance(event, Awarded):
            found[event.session_id].was_awarded = True
    return sorted(found.values(), key=lambda one: (not one.is_winner, one.last_terms.total_minor))
