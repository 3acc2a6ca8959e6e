"""`higgle quote` and `higgle quotes`: the supplier's quote desk."""

import shlex
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.notifying import notifying
from higgle.cli.output import say, say_fields, say_json, say_list, say_table, warn
from protocol.errors import InputError
from settlement.rulings import Ruling, RulingRefused

if TYPE_CHECKING:
    from higgle.store.audit import AuditEntry
    from higgle.world.desk.desk_runner import DeskRunner
    from supplier_agents.quote_desk.desk import DeskPolicy
    from supplier_agents.quote_desk.quote import Quote

app = typer.Typer(help="Read, rule on and counter the desk's quotes.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="From `higgle quotes list`.")]
_NEEDS = {
    "correct": " --rfq FILE",
    "override": " --discount N%",
    "reprice": " --discount N%",
    "reject": " --reason TEXT",
}
_LETTER_WIDTH = 96
_EXAMPLES = "container-freight or workshop-supplies"


def quote(
    file: Annotated[str, typer.Argument(metavar="RFQ.yaml", help=f"Or {_EXAMPLES}.")],
    desk: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The desk's prices, clauses and guardrails.")
    ] = None,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Price a request for a quote and draft its contract, up to where a person must rule."""
    from scenarios.quotes.rfq import named_desk, open_rfq, read_rfq

    request = open_rfq(file)
    own = _read_desk(desk or named_desk(request), state)
    rfq, name = read_rfq(request, own), options.actor(by)
    _act(state, json, name, lambda runner: runner.submit(own, rfq, name), create=True)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(),
    example: Annotated[
        str, typer.Option(metavar="NAME", help=f"{_EXAMPLES}.")
    ] = "container-freight",
) -> None:
    """Write an example's request, desk and price book, to edit."""
    from scenarios.problems import quoted, suggest
    from scenarios.quotes.values import BUNDLED, EXAMPLES, RFQ_FILE

    if example not in EXAMPLES:
        raise InputError(f"There is no example {quoted(example)}. {suggest(example, EXAMPLES)}")
    copies = {folder / file.name: file for file in sorted((BUNDLED / example).iterdir())}
    try:
        for path in filter(Path.exists, copies):
            raise InputError(f"{path} exists already. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, file in copies.items():
            path.write_bytes(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    rfq = shlex.quote(str(folder / RFQ_FILE))
    say(f"Wrote {', '.join(map(str, copies))}. Next: higgle quote {rfq}")


@app.command()
def book(
    desk: Annotated[Path | None, typer.Argument(metavar="[DESK.yaml]")] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Show a desk's price book, as it was read."""
    from higgle.operations.price_book import book_fields, book_table

    own = _read_desk(desk, state)
    if json:
        say_json(book_fields(own))
    else:
        say_table(book_table(own))


@app.command("list")
def list_(
    all: Annotated[bool, typer.Option("--all", help="Include the closed ones.")] = False,
    status: Annotated[
        str, typer.Option(metavar="NAME", help="Only those, such as sent, accepted or lapsed.")
    ] = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """List the open quotes, and whom each waits for."""
    from higgle.operations.quotes import fields
    from higgle.store.quotes import StoredQuotes
    from supplier_agents.quote_desk.quote import OPEN, Status

    wanted = [one for one in Status if one == status.casefold()]
    if status and not wanted:
        raise InputError(f"--status must be one of {', '.join(Status)}.")
    with options.open_store(state) as store:
        book = StoredQuotes(store)
        found = book.page(wanted or (Status if all else OPEN))[::-1]
        book.note_shown(found, options.login())
    columns = ("id", "status", "waits_for", "customer", "email", "total", "currency")
    empty = f"No quote is {wanted[0] if wanted else 'open'} in {state}."
    if all and not wanted:
        empty = f"There are no quotes in {state}."
    say_list(json, [fields(one) for one in found], columns, empty)


@app.command()
def show(id: _Id, state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show a quote's steps, its letter, and the rulings that it can take."""

    async def read(runner: "DeskRunner") -> "Quote":
        return runner.quotes.get(id)

    _act(state, json, options.login(), read, only_reads=True)


@app.command()
def rule(
    id: _Id,
    choice: Annotated[str, typer.Argument(metavar="CHOICE", help="`show` lists the choices.")],
    role: options.RoleName,
    by: options.By = "",
    reason: options.Reason = "",
    discount: Annotated[str, typer.Option(metavar="N%", help="To override or reprice.")] = "",
    rfq: Annotated[str, typer.Option(metavar="FILE", help="The corrected request.")] = "",
    revision: Annotated[
        int | None, typer.Option(metavar="N", help="The revision that you read, if not in `show`.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Rule on a hand-off, and carry the quote on."""
    from higgle.operations.quotes import revision_read
    from scenarios.quotes.rfq import read_correction
    from scenarios.quotes.values import discount_at, read_reason
    from supplier_agents.quote_desk import rulings

    name, chosen, where = options.actor(by), choice.casefold(), options.state_flag(state)

    async def act(runner: "DeskRunner") -> "Quote":
        stored, read = runner.quotes.get(id), revision
        if read is None and chosen == "approve":
            read = revision_read(runner.quotes, stored, name, options.login(), where)
        ruling = Ruling(chosen, name, (role,), read_reason(reason), revision=read)
        off = discount_at(discount, "--discount") if discount else None
        corrected = read_correction(rfq, stored.desk) if rfq else None
        return await runner.carry_on(id, lambda one: rulings.rule(one, ruling, off, corrected))

    _act(state, json, name, act)


@app.command()
def counter(
    id: _Id,
    discount: Annotated[str, typer.Option(metavar="N%", help="Off the list prices.")],
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Bring in a customer's counter to a sent quote. It is priced, checked and approved afresh."""
    from scenarios.quotes.values import discount_at
    from supplier_agents.quote_desk import rulings

    name = options.actor(by)
    act = partial(rulings.counter, discount=discount_at(discount, "--discount"), by=name)
    _act(state, json, name, lambda runner: runner.carry_on(id, act))


def _answer_command(choice: str, summary: str) -> None:
    @app.command(choice, help=summary)
    def command(
        id: _Id,
        revision: Annotated[
            int | None, typer.Option(metavar="N", help="The revision that the customer answers.")
        ] = None,
        by: options.By = "",
        reason: options.Reason = "",
        state: options.State = options.DEFAULT_STATE,
        json: options.Json = False,
    ) -> None:
        from scenarios.quotes.values import read_reason

        ruling = Ruling(choice, options.actor(by), (), read_reason(reason), revision=revision)
        _act(state, json, ruling.by, lambda runner: runner.answer(id, ruling))


_answer_command("accept", "Record that the customer accepts the quote that was last sent.")
_answer_command("decline", "Record that the customer declines a sent quote.")


def _read_desk(named: Path | None, state: Path) -> "DeskPolicy":
    from scenarios.quotes.desk import EXAMPLE_DESK, desk_file, read_desk

    path = named or desk_file(state)
    if named is None and path == EXAMPLE_DESK:
        warn(f"These are the example desk's rates. Give your own, or write {state / path.name}.")
    desk = read_desk(path)
    for notice in desk.notices:
        warn(notice)
    return desk


def _act(
    state: Path,
    json: bool,
    reader: str,
    act: Callable[["DeskRunner"], Awaitable["Quote"]],
    create: bool = False,
    only_reads: bool = False,
) -> None:
    """Do it, and show `reader` the quote as it then stands."""
    import anyio

    from higgle.store.store import Store
    from higgle.world.desk.desk_runner import DeskRunner

    with (
        (Store if create else Store.existing)(state) as store,
        nullcontext() if only_reads else notifying(store),
    ):
        runner = DeskRunner(store)
        try:
            quote = anyio.run(act, runner)
        except RulingRefused as refusal:
            raise InputError(str(refusal)) from refusal
        runner.quotes.note_shown([quote], reader)
        _say_quote(quote, store.audit.page(subject=quote.id, limit=-1)[::-1], state, json)


def _say_quote(quote: "Quote", trail: list["AuditEntry"], state: Path, json: bool) -> None:
    from higgle.operations.quotes import fields, heading
    from supplier_agents.quote_desk.letter import letter

    if json:
        steps = [{"at": one.at, "actor": one.actor, "detail": one.detail} for one in trail]
        say_json(fields(quote) | {"letter": "\n".join(letter(quote)), "steps": steps})
        return
    say_table([(one.actor, one.detail) for one in trail])
    if lines := letter(quote):
        say()
        say_fields(heading(quote, state))
        say()
        for line in lines:
            for part in wrap(line, _LETTER_WIDTH) or [""]:
                say(f"    {part}".rstrip())
    say()
    _say_standing(quote, state)


def _say_standing(quote: "Quote", state: Path) -> None:
    from higgle.operations.quotes import labelled_answers, labelled_choices, overview
    from supplier_agents.quote_desk.quote import WORKING, Status

    say_fields(overview(quote))
    where = options.state_flag(state)
    if quote.owner:
        say()
        for choice, label in labelled_choices(quote).items():
            ruling = f"{choice} --role {quote.owner}{_NEEDS.get(choice, '')}"
            say(f"{label}:")
            say(f"  higgle quotes rule {quote.id} {ruling} --revision {quote.revision}{where}")
    elif quote.status in WORKING:
        say(f"Next: higgle resume{where}")
    elif not quote.rfq.email and quote.status in (Status.SENT, Status.REJECTED, Status.LAPSED):
        say(f"A purchase that waits for it goes on at: higgle resume{where}")
    if answers := labelled_answers(quote):
        say()
        for choice, label in answers.items():
            say(f"{label}:")
            say(f"  higgle quotes {choice} {quote.id} --revision {quote.sent_revision}{where}")
