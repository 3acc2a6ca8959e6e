"""`higgle quote` and `higgle quotes`: the supplier's quote desk."""

import shlex
from collections.abc import Awaitable, Callable
from getpass import getuser
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import reports_errors, say, say_fields, say_json, say_table, warn
from protocol.errors import InputError
from protocol.money import format_money, to_decimal
from protocol.text import clean

if TYPE_CHECKING:
    from higgle.quotes.runs import Runner
    from supplier_agents.quote_desk.quote import Quote

app = typer.Typer(help="Read, rule on and counter the desk's quotes.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="From `higgle quotes list`.")]
_By = Annotated[str, typer.Option(metavar="NAME", help="Who acts. By default, your login name.")]
_NEEDS = {
    "correct": " --rfq FILE",
    "override": " --discount N%",
    "reprice": " --discount N%",
    "reject": " --reason TEXT",
}
_LETTER_WIDTH = 96


def quote(
    file: Annotated[str, typer.Argument(metavar="RFQ.yaml", help="Or container-freight.")],
    desk: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The desk's rates, clauses and guardrails.")
    ] = None,
    by: _By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Price a request for a quote and draft its contract, up to where a person must rule."""
    from higgle.quotes import reading
    from scenarios.quotes.rfq import load_rfq

    form, named = load_rfq(file)
    path = desk or named or reading.desk_file(state)
    if not (desk or named) and path == reading.EXAMPLE_DESK:
        warn(f"These are the example desk's rates. Give --desk, or write {state / path.name}.")
    own, rfq = reading.read_desk(path), reading.rfq_of(form)
    _act(state, json, lambda runner: runner.submit(own, rfq, _name(by)), create=True)


@app.command()
@reports_errors
def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path()) -> None:
    """Write the container-freight example, as rfq.yaml and desk.yaml."""
    from higgle.quotes.reading import DESK_FILE, EXAMPLE_DESK
    from scenarios.quotes.rfq import EXAMPLE

    rfq = folder / "rfq.yaml"
    copies = {rfq: EXAMPLE_DESK.with_stem(EXAMPLE), folder / DESK_FILE: EXAMPLE_DESK}
    try:
        for path in filter(Path.exists, copies):
            raise InputError(f"{path} exists already. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, example in copies.items():
            path.write_bytes(example.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    say(f"Wrote {' and '.join(map(str, copies))}. Next: higgle quote {shlex.quote(str(rfq))}")


@app.command("list")
@reports_errors
def list_(
    all: Annotated[bool, typer.Option("--all", help="Include the sent and rejected.")] = False,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """List the open quotes, and whom each waits for."""
    from higgle.quotes.book import Book
    from higgle.store.store import Store
    from supplier_agents.quote_desk.quote import OPEN, Status

    with Store(state, create=False) as store:
        rows = [_fields(one) for one in Book(store).page(Status if all else OPEN)[::-1]]
    columns = ("id", "status", "waits_for", "customer", "total", "currency")
    if json:
        say_json(rows)
    elif rows:
        say_table([columns, *([str(row[column] or "") for column in columns] for row in rows)])
    else:
        say(f"No quote is open in {state}.")


@app.command()
@reports_errors
def show(id: _Id, state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show a quote's steps, its letter, and the rulings that it can take."""

    async def read(runner: "Runner") -> "Quote":
        return runner.book.get(id)

    _act(state, json, read)


@app.command()
@reports_errors
def rule(
    id: _Id,
    choice: Annotated[str, typer.Argument(metavar="CHOICE", help="`show` lists the choices.")],
    role: Annotated[str, typer.Option(metavar="NAME", help="The role in which you rule.")],
    by: _By = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept with the ruling.")] = "",
    discount: Annotated[str, typer.Option(metavar="N%", help="To override or reprice.")] = "",
    rfq: Annotated[str, typer.Option(metavar="FILE", help="The corrected request.")] = "",
    revision: Annotated[
        int | None, typer.Option(metavar="N", help="Refuse unless the quote is at this revision.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Rule on a hand-off, and carry the quote on."""
    from higgle.quotes.reading import read_discount, rfq_of
    from scenarios.quotes.rfq import load_rfq
    from supplier_agents.quote_desk.rulings import Ruling

    ruling = Ruling(
        choice=choice.casefold(),
        by=_name(by),
        roles=(role,),
        reason=clean(reason),
        revision=revision,
        discount=read_discount(discount, "--discount") if discount else None,
        rfq=rfq_of(load_rfq(rfq)[0]) if rfq else None,
    )
    _act(state, json, lambda runner: runner.rule(id, ruling))


@app.command()
@reports_errors
def counter(
    id: _Id,
    discount: Annotated[str, typer.Option(metavar="N%", help="Off the list rates.")],
    by: _By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Bring in a customer's counter to a sent quote. It is priced, checked and approved afresh."""
    from higgle.quotes.reading import read_discount

    asked = read_discount(discount, "--discount")
    _act(state, json, lambda runner: runner.counter(id, asked, _name(by)))


def _name(by: str) -> str:
    return clean(by, 200) or getuser()


def _act(
    state: Path, json: bool, act: Callable[["Runner"], Awaitable["Quote"]], create: bool = False
) -> None:
    import anyio

    from higgle.quotes.runs import Runner
    from higgle.store.store import Store
    from supplier_agents.quote_desk.letter import letter

    with Store(state, create=create) as store:
        quote = anyio.run(act, Runner(store))
        trail = store.audit.page(subject=quote.id, limit=-1)[::-1]
    if json:
        steps = [{"at": one.at, "actor": one.actor, "detail": one.detail} for one in trail]
        say_json(_fields(quote) | {"letter": "\n".join(letter(quote)), "steps": steps})
        return
    say_table([(one.actor, one.detail) for one in trail])
    if lines := letter(quote):
        say()
        for line in lines:
            for part in wrap(line, _LETTER_WIDTH) or [""]:
                say(f"    {part}".rstrip())
    say()
    _say_standing(quote, state)


def _say_standing(quote: "Quote", state: Path) -> None:
    from higgle.quotes.wording import STATUSES, figures, labelled_choices
    from supplier_agents.quote_desk.quote import WORKING

    waits = f", for the {quote.owner}" if quote.owner else ""
    rows = [("Quote", f"{quote.id}, revision {quote.revision}")]
    rows += [("Status", STATUSES[quote.status] + waits), *(("Why", one) for one in quote.findings)]
    if quote.price is not None:
        rows.append(("Total", format_money(quote.price.total_minor, quote.desk.currency)))
    say_fields([*rows, *figures(quote), *(("Sent", one.where) for one in quote.sent)])
    where = options.state_flag(state)
    if quote.owner:
        say()
        for choice, label in labelled_choices(quote).items():
            ruling = f"{choice} --role {quote.owner}{_NEEDS.get(choice, '')}"
            say(f"{label}:")
            say(f"  higgle quotes rule {quote.id} {ruling}{where}")
    elif quote.status in WORKING or not quote.rfq.email:
        say(f"Next: higgle resume{where}")


def _fields(quote: "Quote") -> dict[str, object]:
    from supplier_agents.quote_desk.rulings import choices

    price = quote.price
    return {
        "id": quote.id,
        "revision": quote.revision,
        "status": quote.status,
        "waits_for": quote.owner,
        "choices": choices(quote),
        "cause": quote.cause or None,
        "findings": quote.findings,
        "customer": quote.rfq.customer,
        "currency": quote.desk.currency,
        "discount": price and f"{price.discount:.4f}",
        "total": price and to_decimal(price.total_minor),
        "lines": [
            {
                "container": line.container,
                "quantity": line.quantity,
                "unit_price": to_decimal(line.unit_price_minor),
            }
            for line in (price.lines if price else ())
        ],
        "sent": [{"total": to_decimal(s.price.total_minor), "where": s.where} for s in quote.sent],
    }
