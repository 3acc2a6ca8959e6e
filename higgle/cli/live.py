"""A purchase as it happens: side by side in a terminal, and line by line anywhere else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from higgle.cli.output import is_terminal, say
from higgle.store.log import PurchaseLog, SessionLog, round_of
from higgle.store.result import TranscriptLine, describe, money
from higgle.world.stored import Watcher
from negotiation.journal import Event
from protocol.rulebook import BUYER, Move
from protocol.text import clean
from scenarios.schema import Scenario

_PANEL_WIDTH = 26
_MOST_ROUNDS_SHOWN = 8
_MOVE_STYLES = {Move.HOLD: "yellow", Move.ACCEPT: "bold green", Move.WALK_AWAY: "red"}
_BORDER_STYLES = {"open": "blue", "agreed": "cyan", "won": "green"}


@contextmanager
def watcher(scenario: Scenario, pace_seconds: float) -> Iterator[Watcher]:
    log = PurchaseLog()
    say(f"{scenario.buyer.name} wants {scenario.buyer.quantity:,} of {scenario.item}.")
    if not is_terminal():
        yield lambda event: _say_move(log, event, scenario.currency)
        say()
        return
    console, shown = Console(), 0
    with Live(console=console, auto_refresh=False) as live:

        def watch(event: Event) -> None:
            nonlocal shown
            round = round_of(event)
            if round is None or round > shown:
                live.update(board(log, scenario, console), refresh=True)
            if round is not None and round > shown:
                shown = round
                time.sleep(pace_seconds)
            log.read([event])

        yield watch
        live.update(board(log, scenario, console))


def board(log: PurchaseLog, scenario: Scenario, console: Console) -> RenderableType:
    sessions = list(log.sessions.values())
    across = max(min(len(sessions), console.width // _PANEL_WIDTH), 1)
    bands = [sessions[start : start + across] for start in range(0, len(sessions), across)]
    rounds = max(min((console.height - 4) // max(len(bands), 1) - 8, _MOST_ROUNDS_SHOWN), 1)
    grid = Table.grid(expand=True)
    for _ in range(across):
        grid.add_column(ratio=1)
    for band in bands:
        grid.add_row(*(_panel(one, scenario.currency, rounds) for one in band))
    return grid


def _panel(session: SessionLog, currency: str, rounds: int) -> Panel:
    lines, ending = list(map(session.line, session.moves)), session.ending
    by_round: dict[int, dict[bool, TranscriptLine]] = {}
    for line in lines:
        # A round's first move by each side is the bargaining; what follows only closes it.
        by_round.setdefault(line.round, {}).setdefault(line.sender is BUYER, line)
    table = Table(box=None, expand=True, padding=0, header_style="dim")
    for heading in ("", "bid", "ask"):
        table.add_column(heading, justify="right", no_wrap=True)
    recent = list(by_round.items())[-rounds:]
    for number, moves in recent:
        table.add_row(Text(str(number), "dim"), _price(moves.get(True)), _price(moves.get(False)))
    for _ in range(rounds - len(recent)):
        table.add_row(" ")
    said = next((line.text for line in reversed(lines) if line.sender is not BUYER), "")
    footer = Group(
        _one_line(said, "italic"),
        _one_line(f"list {money(ending.list_price, currency)}", "dim"),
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
    shown = f"{line.unit_price:,}" if isinstance(line.unit_price, Decimal) else "left"
    return Text(shown, _MOVE_STYLES.get(line.move, ""))


def _say_move(log: PurchaseLog, event: Event, currency: str) -> None:
    for line in map(log.line, log.read([event])):
        who = f"buyer to {line.supplier}" if line.sender is BUYER else line.supplier
        price = f" {money(line.unit_price, currency)}" if line.unit_price else ""
        say(f'round {line.round}, {who}: {line.move}{price} "{line.text}"')
