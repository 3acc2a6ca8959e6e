"""The exchanges that decided a purchase, picked out round by round as it happens."""

from collections.abc import Iterator

from rich.text import Text

from higgle.cli.award import spell_price
from higgle.store.log import PurchaseLog, SessionLog
from higgle.store.result import describe
from negotiation.journal import SUPERSEDED, Event, Moved, Opened, Requested
from protocol.rulebook import ACCEPT, BUYER, HOLD, OFFER, SUPPLIER, WALK_AWAY
from protocol.terms import same_order
from protocol.text import clean

# The receipt tells of these endings, and nothing that was said brought them about.
_ROUTINE = ("outbid", "deadline", SUPERSEDED)


class TurningPoints:
    """Give it each event before its log reads that. It tells of a round once the next begins."""

    def __init__(self, log: PurchaseLog) -> None:
        self._log = log
        self._round: dict[str, list[Moved]] = {}
        self._is_answered = False
        self._told: set[tuple[str, str]] = set()
        self._leader = ""
        self._shown = 0

    def before(self, event: Event) -> Iterator[Text]:
        if isinstance(event, Opened | Requested) and self._is_answered:
            yield from self._tell()
        if type(event) is not Moved:
            return
        if event.act.sender is BUYER and self._is_answered:
            yield from self._tell()
        self._is_answered = event.act.sender is SUPPLIER
        self._round.setdefault(event.session_id, []).append(event)

    def finish(self) -> Iterator[Text]:
        yield from self._tell()
        if self._shown < (count := len(self._log.moves)):
            hint = f"These are {self._shown:,} of {count:,} messages. --transcript shows them all."
            yield Text("")
            yield Text(hint, "dim")

    def _tell(self) -> Iterator[Text]:
        exchanges, self._round = self._round, {}
        leader = self._cheapest()
        has_overtaken, self._leader = self._leader not in ("", leader), leader
        for session_id, moves in exchanges.items():
            session = self._log.sessions[session_id]
            news = _news(session, moves, has_overtaken and session_id == leader)
            if fresh := [one for one in news if (session_id, one) not in self._told]:
                self._told.add((session_id, fresh[0]))
                self._shown += len(moves)
                yield from _exchange(session, moves, fresh[0])

    def _cheapest(self) -> str:
        """The session with the lowest ask, where all are for the same goods."""
        asks = {one.opening.session_id: one.ask for one in self._log.standing if one.ask}
        first = next(iter(asks.values()), None)
        if first is None or not all(same_order(first, ask) for ask in asks.values()):
            return ""
        return min(asks, key=lambda session_id: asks[session_id].total_minor)


def _news(session: SessionLog, moves: list[Moved], leads: bool) -> Iterator[str]:
    """What makes an exchange worth showing, the weightiest first. Each counts once a supplier."""
    name, first, last = clean(session.supplier), moves[0], moves[-1].act
    if any(one.act.accepts for one in moves):
        yield f"The buyer orders from {name}."
    if last.move is WALK_AWAY:
        if session.cause not in _ROUTINE:
            yield f"{name} is out: {describe(session.cause)}."
        return
    if last.move is ACCEPT and last.sender is SUPPLIER:
        promise = "confirms it in words" if session.opening.is_plain else "sets the stock aside"
        yield f"{name} agrees a price, and {promise}."
    elif last.firm:
        yield f"{name} makes its last offer."
    if first.act.move is OFFER:
        yield f"The buyer opens with {name}."
    if leads:
        yield f"{name} now asks the least."
    if first.reason == "better_offer":
        yield f"{name} hears that it is beaten."
    if last.sender is SUPPLIER and _digs_in(session):
        yield f"{name} stops moving."


def _digs_in(session: SessionLog) -> bool:
    """A hold at the list price is only a slow start."""
    own = [one.act for one in session.moves[-2:] if one.act.sender is SUPPLIER]
    return any(act.move is HOLD and act.terms != session.opening.list_terms for act in own)


def _exchange(session: SessionLog, moves: list[Moved], headline: str) -> Iterator[Text]:
    lines = [session.line(move) for move in moves]
    is_award = moves[0].act.accepts is not None
    yield Text("")
    yield Text(headline if is_award else f"Round {lines[0].round}. {headline}", "bold")
    for line in lines:
        who = "Buyer" if line.sender is BUYER else clean(line.supplier)
        price = spell_price(line, session.opening.currency)
        lead = f"  {who}, {price}: " if line.price is not None else f"  {who}: "
        yield Text.assemble((lead, "cyan" if line.sender is BUYER else "green"), clean(line.text))
