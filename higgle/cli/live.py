"""A purchase as it happens: side by side in a terminal, and line by line anywhere else."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from higgle.cli.commentary import MOST_FOLLOWED, Commentary
from higgle.cli.output import is_terminal, say
from higgle.cli.turning_points import TurningPoints
from higgle.store.log import PurchaseLog, SessionLog, round_of
from higgle.store.result import TranscriptLine, describe, money
from higgle.world.stored import Watcher
from negotiation.journal import Event, Opened
from negotiation.text.describe import describe_goods
from protocol.rulebook import BUYER, Move
from protocol.text import clean
from scenarios.schema import Scenario

_PANEL_WIDTH = 26
_TOTALS_PANEL_WIDTH = 32
# A panel's rows, apart from its rounds.
_PANEL_FRAME = 8
_MOST_ROUNDS_SHOWN = 8
_MOVE_STYLES = {Move.HOLD: "yellow", Move.ACCEPT: "bold green", Move.WALK_AWAY: "red"}
_BORDER_STYLES = {"open": "blue", "agreed": "cyan", "won": "green"}


@contextmanager
def watcher(scenario: Scenario, pace_seconds: float, in_full: bool = False) -> Iterator[Watcher]:
    log, buyer = PurchaseLog(), scenario.buyer
    goods = f"{buyer.quantity:,} of {scenario.item}"
    say(f"{buyer.name} wants {describe_goods(scenario.order) if buyer.lines else goods}.")
    if in_full or not is_terminal():
        commentary = Commentary(scenario, in_full=in_full)
        yield commentary.watch
        commentary.finish()
        say()
        return
    console, shown, turning_points = Console(), 0, TurningPoints(log)

    def tell(lines: Iterable[Text]) -> None:
        for line in lines:
            if len(log.standing) <= MOST_FOLLOWED:
                console.print(line)

    with Live(console=console, auto_refresh=False) as live:

        def watch(event: Event) -> None:
            nonlocal shown
            tell(turning_points.before(event))
            round = round_of(event)
            if round is None or round > shown:
                live.update(board(log, scenario, console), refresh=True)
            if round is not None and round > shown:
                shown = round
                time.sleep(pace_seconds)
            elif type(event) is Opened:
                shown = 0
            log.read([event])

        yield watch
        tell(turning_points.finish())
        live.update(board(log, scenario, console))


def board(log: PurchaseLog, scenario: Scenario, console: Console) -> RenderableType:
    """A panel for each supplier or, if the screen is too small for that, a row."""
    sessions, buyer = log.standing, scenario.buyer
    names_goods = bool(buyer.lines) or buyer.max_suppliers > 1
    width = _TOTALS_PANEL_WIDTH if buyer.lines else _PANEL_WIDTH
    across = max(min(len(sessions), console.width // width), 1)
    bands = [sessions[start : start + across] for start in range(0, len(sessions), across)]
    room = (console.height - 4) // max(len(bands), 1) - _PANEL_FRAME
    if room < 1 and bands[1:]:
        return _rows(sessions, scenario.currency, max(console.height - 4, 1))
    grid, rounds = Table.grid(expand=True), max(min(room, _MOST_ROUNDS_SHOWN), 1)
    for _ in range(across):
        grid.add_column(ratio=1)
    for band in bands:
        grid.add_row(*(_panel(one, scenario.currency, rounds, names_goods) for one in band))
    return grid


def _rows(sessions: Sequence[SessionLog], currency: str, most: int) -> Table:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for heading in ("supplier", "for", "round", f"bid, {currency}", "ask", ""):
        is_figure = heading not in ("supplier", "for", "")
        table.add_column(heading, justify="right" if is_figure else "left", no_wrap=is_figure)
    if len(sessions) > most:
        table.caption = f"and {len(sessions) - most} more"
        sessions = sorted(sessions, key=lambda one: one.cause not in _BORDER_STYLES)[:most]
    for one in sessions:
        number, moves = next(iter(_last_rounds(one, 1).items()), (0, {}))
        table.add_row(
            _one_line(one.supplier, "bold"),
            _one_line(describe_goods(one.opening.list_terms.lines), "dim"),
            str(number),
            _price(moves.get(True)),
            _price(moves.get(False)),
            _one_line(describe(one.cause), _BORDER_STYLES.get(one.cause, "bright_black")),
        )
    return table


def _last_rounds(session: SessionLog, count: int) -> dict[int, dict[bool, TranscriptLine]]:
    """Each round's two moves, by whether they are the buyer's."""
    by_round: dict[int, dict[bool, TranscriptLine]] = {}
    recent = (one for one in session.moves if one.round > session.moves[-1].round - count)
    for line in map(session.line, recent):
        # A round's first move by each side is the bargaining; what follows only closes it.
        by_round.setdefault(line.round, {}).setdefault(line.sender is BUYER, line)
    return by_round


def _panel(session: SessionLog, currency: str, rounds: int, names_goods: bool) -> Panel:
    recent, ending = _last_rounds(session, rounds), session.ending
    table = Table(box=None, expand=True, padding=0, header_style="dim")
    for heading in ("", "bid", "ask"):
        table.add_column(heading, justify="right", no_wrap=True)
    for number, moves in recent.items():
        table.add_row(Text(str(number), "dim"), _price(moves.get(True)), _price(moves.get(False)))
    for _ in range(rounds - len(recent)):
        table.add_row(" ")
    said = next((m.act.text for m in reversed(session.moves) if m.act.sender is not BUYER), "")
    listed = ending.list_total if ending.line_count > 1 else ending.list_price
    footer = Group(
        _one_line(said, "italic"),
        *[_one_line(f"for {ending.goods}", "dim")] * names_goods,
        _one_line(f"list {money(listed, currency)}", "dim"),
        _one_line(f"trust {ending.trust}", "dim"),
        _one_line(describe(ending.cause), "bold"),
    )
    style = _BORDER_STYLES.get(ending.cause, "bright_black")
    return Panel(
        Group(table, footer), title=Text(clean(ending.supplier), "bold"), border_style=style
    )


def _one_line(text: str, style: str) -> Text:
    return Text(clean(text), style, no_wrap=True, overflow="ellipsis")


def _price(line: TranscriptLine | None) -> Text:
    if line is None:
        return Text("")
    shown = "left" if line.price is None else f"{line.price:,}"
    return Text(shown, _MOVE_STYLES.get(line.move, ""))
