"""`higgle approvals`: the deals that wait for a person."""

from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.notifying import notifying
from higgle.cli.output import quietly, say, say_json, say_list, say_result
from protocol.errors import HiggleError
from protocol.money import format_money
from protocol.rulebook import BUYER
from settlement.rulings import Ruling, RulingRefused

if TYPE_CHECKING:
    from higgle.store.result import Result
    from higgle.store.store import Store
    from settlement.ledger import Approval

app = typer.Typer(help="Decide on the deals that wait for a person.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="From `higgle approvals list`.")]
_Digest = Annotated[
    str | None, typer.Option(metavar="HASH", help="Refuse unless this is the digest of the terms.")
]


@app.command("list")
def list_(
    all: Annotated[bool, typer.Option("--all", help="Include those already decided.")] = False,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """List the deals that are waiting."""
    from higgle.cli.approval_sheet import describe
    from higgle.operations.approvals import suppliers_of
    from higgle.operations.waiting import approvals

    with options.open_store(state) as store:
        found = store.ledger.approvals(limit=-1)[::-1] if all else approvals(store)
        described = [describe(store, one) for one in found]
    columns = ("id", "status", "side", "supplier", "what", "total", "currency", "expires_at")
    rows = [
        [suppliers_of(approval) if key == "supplier" else str(one[key]) for key in columns]
        for approval, one in zip(found, described, strict=True)
    ]
    say_list(json, described, columns, f"No deal is waiting in {state}.", rows)


@app.command()
def show(id: _Id, state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show every deal and line that a request binds, why it needs a person, and the rivals."""
    from higgle.cli.approval_sheet import describe, say_approval
    from higgle.store.purchases import summarise
    from settlement.approvals import find

    with options.open_store(state) as store:
        approval = find(store.ledger, id)
        # What a buyer heard from its other suppliers is not a seller's to see.
        result = (
            summarise(store, store.purchase(approval.deal.id)) if approval.side is BUYER else None
        )
        if not json:
            say_approval(store, approval, result)
        elif result is None:
            say_json(describe(store, approval))
        else:
            context = {key: getattr(result, key) for key in ("award", "negotiations", "transcript")}
            say_json(describe(store, approval) | context)


def _ruling_command(choice: str, summary: str) -> None:
    @app.command(choice, help=summary)
    def command(
        id: _Id,
        by: options.By = "",
        role: options.RoleName = "",
        reason: options.Reason = "",
        digest: _Digest = None,
        state: options.State = options.DEFAULT_STATE,
        json: options.Json = False,
    ) -> None:
        from higgle.cli import receipt
        from higgle.cli.approval_sheet import describe

        with options.open_store(state) as store, notifying(store):
            approval = _rule(store, id, Ruling(choice, options.actor(by), (role,), reason, digest))
            if (result := _carry_on(store, approval)) is not None:
                receipt.finish(store, result, json)
            else:
                news = f"{id} is {approval.status}. The buyer gets its answer when it next asks."
                say_result(json, describe(store, approval), news)


_ruling_command("approve", "Approve all of a request's deals, and carry them on to payment.")
_ruling_command("reject", "Reject a deal, or a discount that a seller's agent asks for.")


def ask(store: "Store", result: "Result") -> "Result | None":
    """Let the person at the terminal decide now. None leaves the deal waiting."""
    from rich.prompt import Prompt

    from higgle.cli.approval_sheet import say_approval
    from settlement.approvals import find

    approval = find(store.ledger, str(result.approval_id))
    if approval.rulings:
        return None
    say_approval(store, approval, result)
    total, count = format_money(approval.total_minor, result.currency), len(approval.deals)
    question = f"Pay {total} to {count} suppliers?" if approval.others else "Pay it?"
    try:
        answer = Prompt.ask(
            question, choices=["yes", "no", "later"], default="later", case_sensitive=False
        )
        role = ""
        if approval.roles and answer != "later":
            role = Prompt.ask("Your role", choices=list(approval.roles), case_sensitive=False)
    except EOFError:
        answer = "later"
    say()
    if answer == "later":
        return None
    choice = "approve" if answer == "yes" else "reject"
    ruling = Ruling(choice, options.actor(""), (role,), digest=approval.digest)
    return _carry_on(store, _rule(store, approval.id, ruling))


def _rule(store: "Store", id: str, ruling: Ruling) -> "Approval":
    from higgle.operations import rulings

    try:
        return rulings.rule(store, id, ruling)
    except RulingRefused as refusal:
        if refusal.cause == "role":
            raise HiggleError(f"{refusal} State yours with --role.") from refusal
        raise


def _carry_on(store: "Store", approval: "Approval") -> "Result | None":
    """None for a served supplier's request, since its buyer runs elsewhere."""
    import asyncio

    from higgle.operations import purchases

    if (purchase_id := store.purchase_of(approval)) is None:
        return None
    with quietly():
        return asyncio.run(purchases.resume(store, purchase_id))
