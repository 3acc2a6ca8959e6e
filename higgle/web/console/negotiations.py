"""A purchase's negotiations, one for each session, as the buyer's journal tells them."""

from collections.abc import Mapping

from msgspec import Struct

from higgle.store.log import PurchaseLog, SessionLog
from higgle.web.console.chart import WHOLE, Prices
from protocol.money import Price
from protocol.rulebook import BUYER, SUPPLIER
from protocol.terms import Terms
from scenarios.schema import Scenario


class NegotiationRow(Struct):
    """`asks` and `bids` are its paths on the chart. The asks begin with the list, as round 0."""

    session: SessionLog
    is_winner: bool
    asks: Prices
    bids: Prices

    @property
    def last_terms(self) -> Terms:
        return self.session.ask or self.session.opening.list_terms


def read_negotiations(log: PurchaseLog, scenario: Scenario) -> list[NegotiationRow]:
    """The winners first, and then those that bid for most, by landed cost."""
    winners = {one.opening.session_id for one in log.winners}
    reservations = {line.item: line.reservation_price_minor for line in scenario.order}
    rows = [_row(one, id in winners, reservations) for id, one in log.sessions.items()]
    return sorted(
        rows,
        key=lambda one: (not one.is_winner, -len(one.last_terms.lines), one.last_terms.total_minor),
    )


def _row(session: SessionLog, is_winner: bool, reservations: Mapping[str, Price]) -> NegotiationRow:
    listed = session.opening.list_terms
    most = sum([reservations[line.item] * line.quantity for line in listed.lines])

    def height(terms: Terms) -> Price:
        """Bids for different lines compare only as shares of what those lines are worth to us."""
        if len(reservations) == 1:
            return terms.unit_price_minor
        return round(WHOLE * terms.total_minor / most)

    asks, bids = (
        [(move.round, height(terms)) for move, terms in session.offers(side)]
        for side in (SUPPLIER, BUYER)
    )
    return NegotiationRow(session, is_winner, [(0, height(listed)), *asks], bids)
