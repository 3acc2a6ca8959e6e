"""`higgle approvals`: the deals that wait for a person."""

from getpass import getuser
from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.output import reports_errors, say, say_fields, say_json, say_table

if TYPE_CHECKING:
    from higgle.result import Result
    from higgle.store.store import Store
    from settlement.ledger import Approval

app = typer.Typer(help="Decide on the deals that wait for a person.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="From `higgle approvals list`.")]
_By = Annotated[str, typer.Option(metavar="NAME", help="Who decides. By default, your login name.")]
_Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the ruling.")]


@app.command("list")
@reports_errors
def list_(
    all: Annotated[bool, typer.Option("--all", help="Include those already decided.")] = False,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """List the deals that are waiting."""
    from higgle.store.store import Store

    with Store(state) as store:
        rows = [_describe(store, one) for one in store.ledger.approvals(limit=-1)[::-1]]
    rows = [row for row in rows if all or row["status"] == "pending"]
    columns = ("id", "status", "supplier", "item", "quantity", "total", "expires_at")
    if json:
        say_json(rows)
    elif rows:
        say_table([columns, *([str(row[column]) for column in columns] for row in rows)])
    else:
        say(f"No deal is waiting in {state}.")


@app.command()
@reports_errors
def show(id: _Id, state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show a deal's exact terms, why it needs a person, and the rival offers."""
    from higgle.store.store import Store
    from higgle.summary import summarise
    from settlement.approvals import find

    with Store(state) as store:
        approval = find(store.ledger, id)
        result = summarise(store, store.order(approval.deal.id))
        if json:
            context = {"negotiations": result.negotiations, "transcript": result.transcript}
            say_json(_describe(store, approval) | context)
        else:
            _say_approval(store, approval, result)


def _ruling_command(name: str, approve: bool, summary: str) -> None:
    @app.command(name, help=summary)
    @reports_errors
    def command(
        id: _Id,
        by: _By = "",
        reason: _Reason = "",
        state: options.State = options.DEFAULT_STATE,
        json: options.Json = False,
    ) -> None:
        from higgle.cli import receipt
        from higgle.store.store import Store

        with Store(state) as store:
            receipt.finish(store, _rule(store, id, approve, by, reason), json)


_ruling_command("approve", True, "Approve a deal, and carry it on to payment.")
_ruling_command("reject", False, "Reject a deal, and release its suppliers.")


def ask(store: "Store", result: "Result") -> "Result | None":
    """Let the person at the terminal decide now. None leaves the deal waiting."""
    from rich.prompt import Prompt

    from settlement.approvals import find

    approval = find(store.ledger, str(result.approval_id))
    _say_approval(store, approval, result)
    try:
        answer = Prompt.ask(
            "Pay it?", choices=["yes", "no", "later"], default="later", case_sensitive=False
        )
    except EOFError:
        answer = "later"
    say()
    return None if answer == "later" else _rule(store, approval.id, answer == "yes", "", "")


def _rule(store: "Store", id: str, approve: bool, by: str, reason: str) -> "Result":
    import asyncio

    from higgle import market
    from protocol.text import clean
    from settlement.approvals import rule

    by, reason = clean(by or getuser()), clean(reason)
    approval = rule(store.ledger, id, approve=approve, by=by, reason=reason, now=store.clock())
    return asyncio.run(market.resume(store, approval.deal.id))


def _describe(store: "Store", approval: "Approval") -> dict[str, Any]:
    from protocol.a2cn import timestamp
    from protocol.money import to_decimal
    from settlement.approvals import status_at

    opening, terms = approval.deal.opening, approval.deal.terms
    return {
        "id": approval.id,
        "deal_id": approval.deal.id,
        "status": status_at(approval, store.clock()),
        "why": approval.why,
        "buyer": opening.buyer.name,
        "supplier": opening.supplier.name,
        "payee": opening.payee,
        "item": opening.item,
        "quantity": terms.quantity,
        "unit_price": to_decimal(terms.unit_price_minor),
        "shipping": to_decimal(terms.shipping_minor),
        "total": to_decimal(terms.total_minor),
        "currency": opening.currency,
        "delivery_days": terms.delivery_days,
        "payment_terms": terms.payment_terms,
        "digest": approval.deal.digest,
        "expires_at": timestamp(approval.expires_at),
        "decided_by": approval.decided_by or None,
        "reason": approval.reason or None,
    }


def _say_approval(store: "Store", approval: "Approval", result: "Result") -> None:
    from higgle.cli.receipt import money

    described = _describe(store, approval)
    fields = [(k.replace("_", " "), str(v)) for k, v in described.items() if v is not None]
    for rival in result.negotiations:
        if rival.supplier != described["supplier"] and rival.last_price:
            fields.append(
                ("rival", f"{rival.supplier}, {money(rival.last_price, result.currency)}")
            )
    say_fields(fields)
