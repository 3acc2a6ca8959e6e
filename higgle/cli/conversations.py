"""`higgle chat` and `higgle conversations`: negotiating with people."""

from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.batch import Batch, OptionalOut, batch_command
from higgle.cli.output import quietly, say, say_fields, say_json, say_list
from protocol.errors import InputError
from protocol.urls import LOOPBACK, check_url

if TYPE_CHECKING:
    from higgle.operations.conversations.room import Room
    from higgle.store.store import Store

CHAT_PORT = 8704

app = typer.Typer(help="Negotiations in which a person has a seat.", no_args_is_help=True)

_Id = Annotated[
    str | None, typer.Argument(metavar="ID", help="A conversation. Needless if only one is open.")
]


def chat(id: _Id = None, state: options.State = options.DEFAULT_STATE) -> None:
    """Take a person's seat in a purchase, and negotiate in your own words."""
    from higgle.cli.terminal import converse

    with options.open_store(state) as store:
        converse(store, _choose(store, id).place)


@app.command("list")
def list_(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List the open conversations."""
    from higgle.operations.conversations.overview import standing, summary
    from higgle.operations.conversations.room import current

    with options.open_store(state) as store:
        rows = [
            {
                "id": room.place.id,
                "purchase_id": room.purchase.id,
                "person": room.table.name(room.table.side),
                "counterparty": room.table.name(room.table.agents_side),
                "standing": standing(room),
                "summary": " ".join(summary(room)),
            }
            for room in current(store)
        ]
    empty = "No conversation is open. To start one, run: higgle run vendor-rates"
    keys = ("id", "person", "counterparty", "standing")
    say_list(json, rows, [key.upper() for key in keys], empty, [[r[k] for k in keys] for r in rows])


@app.command()
def link(
    id: _Id = None,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="Where the person reaches `serve chat`.")
    ] = f"http://{LOOPBACK}:{CHAT_PORT}",
    hours: Annotated[
        int, typer.Option(min=1, max=2160, metavar="N", help="How long it works.")
    ] = 168,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Make a link to one conversation's chat page. Any earlier link to it stops working."""
    from higgle.operations.conversations import chat_links
    from higgle.web.site import require_https
    from protocol.a2cn import timestamp

    url = check_url(url, "--url")
    require_https(url, "a link's token")
    with options.open_store(state) as store:
        place = _choose(store, id).place
        token, expires_at = chat_links.issue(store, place, hours * 3600)
    address = f"{url}/#{token}"
    if json:
        say_json({"id": place.id, "url": address, "expires_at": timestamp(expires_at)})
    else:
        say_fields([("Link", address), ("Expires", timestamp(expires_at))])


@app.command()
def revoke(id: _Id = None, state: options.State = options.DEFAULT_STATE) -> None:
    """Stop a conversation's link from working."""
    from higgle.operations.conversations import chat_links

    with options.open_store(state) as store:
        place = _choose(store, id).place
        chat_links.revoke(store, place)
    say(f"No link opens {place.id} now.")


@app.command()
@batch_command
def simulate(
    batch: Batch,
    file: options.ScenarioFile = "vendor-rates",
    runs: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Vendors.")] = 200,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    out: OptionalOut = None,
    json: options.Json = False,
) -> None:
    """Sweep simulated vendors, who write in words, through the scenario's seat for a person."""
    from higgle.research.studies.rehearsal import RehearsalJob, summarise
    from higgle.research.sweeps.grid import build_cells

    with quietly():
        cells = build_cells(file, {}, options.overrides(settings))
    report = summarise(batch.run(RehearsalJob, cells, runs, seed, out))
    if json:
        say_json(report)
    else:
        say(f"{report.runs:,} SIMULATED vendors. These figures say nothing of real people.")
        say_fields(report.fields())


def _choose(store: "Store", id: str | None) -> "Room":
    from higgle.operations.conversations.room import current, find, latest
    from higgle.operations.conversations.transcript import transcript_of

    if id is not None:
        return find(store, id.strip())
    unended = [room for room in current(store) if room.table.stage in ("bargaining", "agreed")]
    rooms = [room for room in unended if room.table.stage == "bargaining"] or unended
    if len(rooms) == 1:
        return rooms[0]
    if not rooms:
        last = latest(store)
        news = f"The last was {last.place.id}. {transcript_of(last).status} " if last else ""
        raise InputError(
            f"No conversation is open. {news}To start one, run: higgle run vendor-rates"
        )
    choices = "".join(f"\n  {room.place.id}  {room.place.supplier}" for room in rooms)
    raise InputError(f"Several conversations are open. Name one:{choices}")
