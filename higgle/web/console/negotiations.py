"""A purchase's negotiations, one for each supplier, as the buyer's journal tells them."""

from msgspec import Struct

from higgle.store.log import PurchaseLog, SessionLog
from higgle.web.console.chart import Prices
from protocol.acts import Act
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.terms import Terms


class NegotiationRow(Struct):
    session: SessionLog
    is_winner: bool

    @property
    def last_offer(self) -> Act | None:
        offers = self.session.offers(SUPPLIER)
        return offers[-1][0].act if offers else None

    @property
    def last_terms(self) -> Terms:
        return self.session.ask or self.session.opening.list_terms

    @property
    def asks(self) -> Prices:
        """They begin with the list price, as round 0."""
        return [(0, self.session.opening.list_terms.unit_price_minor), *self._prices(SUPPLIER)]

    @property
    def bids(self) -> Prices:
        return self._prices(BUYER)

    def _prices(self, side: Side) -> Prices:
        return [(move.round, terms.unit_price_minor) for move, terms in self.session.offers(side)]


def read_negotiations(log: PurchaseLog) -> list[NegotiationRow]:
    """The winner first, and then by landed cost."""
    rows = (NegotiationRow(one, id == log.winner) for id, one in log.sessions.items())
    return sorted(rows, key=lambda one: (not one.is_winner, one.last_terms.total_minor))
