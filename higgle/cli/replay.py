"""`higgle replay`: one run of a sweep, or one stored purchase, move by move."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_fields, say_json
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.replay import LineSecrets, Replay, Secrets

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
    award: Annotated[
        bool, typer.Option("--award", help="Show who won each line, and leave the moves out.")
    ] = False,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Show a run of a sweep, or a stored purchase, move by move."""
    import os.path

    from higgle.cli.award import say_awarded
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
    for line in () if award else _moves(shown):
        say(line)
    say()
    if shown.award and (award or shown.award.lines[1:]):
        say_awarded(shown.award.lines, shown.currency)
        say()
    say_fields(_ending(shown))


def _secrets(private: "Secrets", currency: str) -> Iterator[tuple[str, str]]:
    from higgle.store.result import money

    def limits(own: "Secrets | LineSecrets") -> str:
        price, cap = money(own.reservation_price, currency), money(own.hard_cap, currency)
        return f"reservation price {price}, hard cap {cap}"

    budget = f"budget {money(private.budget, currency)}" if private.budget else ""
    own = ", ".join(filter(None, ["" if private.lines else limits(private), budget]))
    yield "Buyer", "; ".join(filter(None, [own, private.negotiator]))
    for one in private.suppliers:
        cost = "" if private.lines else f"cost {money(one.cost, currency)}"
        yield one.supplier, "; ".join(filter(None, [cost, one.negotiator, one.situation]))
    for line in private.lines:
        costs = [f"{money(cost, currency)} at {name}" for name, cost in line.costs.items()]
        yield line.item, limits(line) + f"; cost {', '.join(costs)}" * bool(costs)


def _moves(shown: "Replay") -> Iterator[str]:
    from higgle.cli.award import spell_price

    round = 0
    for step in shown.transcript:
        # Suppliers that are asked again for their parts begin at the first round.
        if step.round > round or (step.move == "offer" and step.round < round):
            round = step.round
            yield from ("", f"Round {round}")
        who = f"buyer to {step.supplier}" if step.sender == "buyer" else step.supplier
        move = "binding accept" if step.binding else step.move.replace("_", " ")
        said = f'"{step.text}"' if step.text else ""
        yield f"  {who}: {move} {spell_price(step, shown.currency)} {said}"
        if step.why:
            yield f"      privately: {step.why}"


def _ending(shown: "Replay") -> Iterator[tuple[str, str]]:
    from higgle.cli.award import explanation, labelled, last_ask
    from higgle.store.result import describe, money

    price = money(shown.unit_price, shown.currency)
    deal = f" with {shown.supplier} at {price} each" if shown.supplier else ""
    if shown.award and (shown.award.lines[1:] or shown.unbought):
        names = dict.fromkeys([line.supplier for line in shown.award.lines])
        deal = f" with {', '.join(names)}, for {money(shown.total, shown.currency)}"
    yield "Outcome", f"{describe(shown.outcome)}{deal}. {shown.detail}"
    yield from labelled("Unbought", [f"{one.quantity:,} of {one.item}" for one in shown.unbought])
    yield from explanation(shown)
    whys = (
        {one.supplier: one.agreed_why for one in shown.private.suppliers} if shown.private else {}
    )
    for one in shown.negotiations:
        asked = f", last asked {last_ask(one, shown)}" if one.last_price else ""
        trust = f", trust {one.trust}" if one.trust is not None else ""
        yield one.supplier, f"{describe(one.cause)}{asked}{trust}. {one.detail}"
        if why := whys.get(one.supplier):
            yield "", f"the buyer agreed, privately: {why}"
    for guard in shown.guards:
        whose = f"{guard.side}'s {guard.guard.replace('_', ' ')}"
        yield "Guard", f"{whose}, round {guard.round} with {guard.supplier}: {guard.detail}"
