"""A purchase as it happens, in plain lines, for a pipe or a log."""

from collections.abc import Iterator

from higgle.cli.award import spell_price
from higgle.cli.output import say
from higgle.cli.turning_points import TurningPoints
from higgle.store.log import PurchaseLog
from higgle.store.result import describe
from negotiation.journal import SUPERSEDED, Agreed, Ended, Event, Moved, Opened, Requested
from negotiation.text.describe import describe_goods, describe_price
from protocol.rulebook import BUYER, OFFER, SUPPLIER
from protocol.terms import Terms
from scenarios.schema import Scenario

MOST_FOLLOWED = 5


class Commentary:
    """The turning points or, `in_full`, every move.

    Where many suppliers bid for lines or parts, a line for each round stands in for those points.
    """

    def __init__(self, scenario: Scenario, *, in_full: bool = False) -> None:
        self._log = PurchaseLog()
        self._turning_points = TurningPoints(self._log)
        self._currency = scenario.currency
        self._names_goods = bool(scenario.buyer.lines) or scenario.buyer.max_suppliers > 1
        self._in_full = in_full
        self._is_crowded = False
        self._round = 0

    def watch(self, event: Event) -> None:
        for line in self._lines(event):
            say(line)

    def finish(self) -> None:
        if not (self._in_full or self._is_crowded):
            for line in self._turning_points.finish():
                say(line.plain)

    def _lines(self, event: Event) -> Iterator[str]:
        log = self._log
        # Before the move is read, so that the round which it follows is told as it ended.
        if type(event) is Moved and self._is_crowded:
            yield from self._round_before(event)
        elif not self._in_full:
            yield from (line.plain for line in self._turning_points.before(event))
        log.read([event])
        if type(event) is Moved and self._in_full:
            line = log.line(event)
            who = f"buyer to {line.supplier}" if line.sender is BUYER else line.supplier
            price = spell_price(line, self._currency)
            yield f'round {line.round}, {who}: {line.move} {price} "{line.text}"'
        elif type(event) is Requested and event.again:
            yield "Asking again, for the parts that each would get."
        elif type(event) is Opened and self._names_goods:
            self._is_crowded = len(log.standing) > MOST_FOLLOWED and not self._in_full
            goods = describe_goods(event.opening.list_terms.lines)
            yield f"{event.opening.supplier.name} bids for {goods}."
        elif isinstance(event, Agreed | Ended) and self._is_crowded:
            session = log.sessions[event.session_id]
            if session.cause not in (SUPERSEDED, "outbid"):
                ask = session.ask and f", last asked {describe_price(session.ask, self._currency)}"
                yield f"{session.supplier}: {describe(session.cause)}{ask or ''}"

    def _round_before(self, move: Moved) -> Iterator[str]:
        if move.act.move is OFFER:
            self._round = move.round
        if move.round <= self._round:
            return
        pairs: list[tuple[Terms, Terms, Terms]] = [
            (one.opening.list_terms, one.offers(BUYER)[-1][1], one.offers(SUPPLIER)[-1][1])
            for one in self._log.sessions.values()
            if one.cause == "open" and one.ask
        ]
        if pairs:
            totals = [[one.total_minor for one in own] for own in pairs]
            listed, bid, ask = map(sum, zip(*totals, strict=True))
            shares = f"bids are {bid / listed:.1%} of the list prices, and asks {ask / listed:.1%}"
            yield f"round {self._round}, with {len(pairs)} still bargaining: {shares}"
        self._round = move.round
