"""`higgle replay`: one run of a sweep, or one stored purchase, move by move."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_fields, say_json
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.replay import Replay, Secrets

_NO_WORDS = "The folder has this run's prices, and not its words or reasons."


def replay(
    source: Annotated[
        str, typer.Argument(metavar="DIR|ID", help="A sweep's folder, or a stored purchase's id.")
    ],
    run: Annotated[int, typer.Option(metavar="N", help="Which run of the sweep, from 0.")] = 0,
    cell: Annotated[int, typer.Option(metavar="N", help="Which cell of the sweep, from 0.")] = 0,
    reveal: Annotated[
        bool, typer.Option("--reveal", help="Show limits, costs and each move's private reason.")
    ] = False,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Show a run of a sweep, or a stored purchase, move by move."""
    import os.path

    from higgle.research.replay import replay_purchase, replay_run

    if os.path.isdir(source):  # noqa: PTH112 (it answers for any string, however long or odd)
        from higgle.research.sweeps.results import Results

        shown = replay_run(Results(source), cell, run, reveal)
    elif source.startswith("deal_"):
        with options.open_store(state) as store:
            shown = replay_purchase(store, source, reveal)
    else:
        raise InputError(
            f"There is no folder {source!r}, and that is no purchase's id. "
            "Give the folder that `higgle sweep --out` wrote, or a purchase's id with --state."
        )
    if json:
        say_json(shown)
        return
    say(f"{shown.title} (seed {shown.seed}). {_NO_WORDS if shown.source == 'tables' else ''}")
    if shown.private is not None:
        say()
        say_fields(_secrets(shown.private, shown.currency))
    for line in _moves(shown):
        say(line)
    say()
    say_fields(_ending(shown))


def _secrets(private: "Secrets", currency: str) -> Iterator[tuple[str, str]]:
    from higgle.store.result import money

    budget = f", budget {money(private.budget, currency)}" if private.budget else ""
    limits = f"reservation price {money(private.reservation_price, currency)}"
    limits += f", hard cap {money(private.hard_cap, currency)}{budget}"
    yield "Buyer", f"{limits}; {private.negotiator}"
    for one in private.suppliers:
        situation = f"; {one.situation}" if one.situation else ""
        yield one.supplier, f"cost {money(one.cost, currency)}; {one.negotiator}{situation}"


def _moves(shown: "Replay") -> Iterator[str]:
    from higgle.store.result import money

    round = 0
    for step in shown.transcript:
        if step.round > round:
            round = step.round
            yield from ("", f"Round {round}")
        who = f"buyer to {step.supplier}" if step.sender == "buyer" else step.supplier
        move = "binding accept" if step.binding else step.move.replace("_", " ")
        said = f'"{step.text}"' if step.text else ""
        yield f"  {who}: {move} {money(step.unit_price, shown.currency)} {said}"
        if step.why:
            yield f"      privately: {step.why}"


def _ending(shown: "Replay") -> Iterator[tuple[str, str]]:
    from higgle.store.result import describe, money

    price = money(shown.unit_price, shown.currency)
    deal = f" with {shown.supplier} at {price} each" if shown.supplier else ""
    yield "Outcome", f"{describe(shown.outcome)}{deal}. {shown.detail}"
    whys = (
        {one.supplier: one.agreed_why for one in shown.private.suppliers} if shown.private else {}
    )
    for one in shown.negotiations:
        asked = f", last asked {money(one.last_price, shown.currency)}" if one.last_price else ""
        trust = f", trust {one.trust}" if one.trust is not None else ""
        yield one.supplier, f"{describe(one.cause)}{asked}{trust}. {one.detail}"
        if why := whys.get(one.supplier):
            yield "", f"the buyer agreed, privately: {why}"
    for guard in shown.guards:
        whose = f"{guard.side}'s {guard.guard.replace('_', ' ')}"
        yield "Guard", f"{whose}, round {guard.round} with {guard.supplier}: {guard.detail}"
