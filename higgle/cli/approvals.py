"""`higgle approvals`: the deals that wait for a person."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.output import quietly, say, say_fields, say_json, say_list, say_result
from protocol.errors import HiggleError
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
    from higgle.operations.waiting import approvals

    with options.open_store(state) as store:
        found = store.ledger.approvals(limit=-1)[::-1] if all else approvals(store)
        rows = [_describe(store, one) for one in found]
    goods = ("supplier", "item", "quantity", "total", "currency")
    say_list(
        json,
        rows,
        ("id", "status", "side", *goods, "expires_at"),
        f"No deal is waiting in {state}.",
    )


@app.command()
def show(id: _Id, state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show a deal's exact terms, why it needs a person, and the rival offers."""
    from higgle.store.purchases import summarise
    from settlement.approvals import find

    with options.open_store(state) as store:
        approval = find(store.ledger, id)
        # What a buyer heard from its other suppliers is not a seller's to see.
        result = (
            summarise(store, store.purchase(approval.deal.id)) if approval.side is BUYER else None
        )
        if not json:
            _say_approval(store, approval, result)
        elif result is None:
            say_json(_describe(store, approval))
        else:
            context = {"negotiations": result.negotiations, "transcript": result.transcript}
            say_json(_describe(store, approval) | context)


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

        with options.open_store(state) as store:
            approval = _rule(store, id, Ruling(choice, options.actor(by), (role,), reason, digest))
            if (result := _carry_on(store, approval)) is not None:
                receipt.finish(store, result, json)
            else:
                news = f"{id} is {approval.status}. The buyer gets its answer when it next asks."
                say_result(json, _describe(store, approval), news)


_ruling_command("approve", "Approve a deal, and carry it on to payment.")
_ruling_command("reject", "Reject a deal, or a discount that a seller's agent asks for.")


def ask(store: "Store", result: "Result") -> "Result | None":
    """Let the person at the terminal decide now. None leaves the deal waiting."""
    from rich.prompt import Prompt

    from settlement.approvals import find

    approval = find(store.ledger, str(result.approval_id))
    if approval.rulings:
        return None
    _say_approval(store, approval, result)
    try:
        answer = Prompt.ask(
            "Pay it?", choices=["yes", "no", "later"], default="later", case_sensitive=False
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


def _describe(store: "Store", approval: "Approval") -> dict[str, Any]:
    from msgspec.structs import asdict

    from higgle.store import conversations
    from higgle.store.result import exchange_fields
    from protocol.a2cn import timestamp
    from protocol.money import to_decimal
    from settlement.approvals import status_at

    opening, terms = approval.deal.opening, approval.deal.terms
    purchase_id = store.purchase_of(approval)
    return {
        "id": approval.id,
        "side": approval.side,
        "deal_id": purchase_id,
        "status": status_at(approval, store.clock()),
        "why": approval.why,
        "buyer": opening.buyer.name,
        "supplier": opening.supplier.name,
        "payee": opening.payee,
        "item": opening.item,
        "quantity": terms.quantity,
        "unit_price": to_decimal(terms.unit_price_minor, opening.currency),
        "shipping": to_decimal(terms.shipping_minor, opening.currency),
        "total": to_decimal(terms.total_minor, opening.currency),
        "currency": opening.currency,
        **exchange_fields(approval.deal),
        "delivery_days": terms.delivery_days,
        "payment_terms": terms.payment_terms,
        "shipping_option": terms.shipping_option or None,
        "destination": terms.destination or None,
        "promotions": terms.promotions,
        "custom_terms": dict(terms.custom),
        "lines": [
            {
                "item": o.item,
                "quantity": o.quantity,
                "unit_price": to_decimal(o.unit_price_minor, opening.currency),
            }
            for o in terms.lines[1:]
        ],
        "conditions": conversations.conditions(store, purchase_id or "", opening.supplier.name),
        "policy_version": approval.policy_version,
        "digest": approval.digest,
        "expires_at": timestamp(approval.expires_at),
        "approvers_needed": approval.needed,
        "roles": approval.roles,
        "rulings": [asdict(ruling) | {"at": timestamp(ruling.at)} for ruling in approval.rulings],
        "decided_by": approval.decided_by or None,
        "reason": approval.reason or None,
    }


def _say_approval(store: "Store", approval: "Approval", result: "Result | None") -> None:
    from higgle.store.result import money
    from protocol.exchange import describe_rate

    described = _describe(store, approval)
    lines, custom = described["lines"], described["custom_terms"]
    conditions = described.pop("conditions")
    described |= {key: ", ".join(described[key]) or None for key in ("roles", "promotions")}
    described |= dict.fromkeys(("rulings", "decided_by", "reason", "lines", "custom_terms"))
    if (rate := approval.deal.exchange_rate) is not None:
        described["exchange_rate"] = describe_rate(described["currency"], rate)
    named = [*described.items(), *custom.items()]
    fields = [(k.replace("_", " "), str(v)) for k, v in named if v is not None]
    fields += [("line", "{quantity} of {item} at {unit_price}".format(**line)) for line in lines]
    fields += [("condition", one) for one in conditions]
    for ruling in approval.rulings:
        role, reason = ruling.role and f" ({ruling.role})", ruling.reason and f": {ruling.reason}"
        label = "approved by" if ruling.approve else "rejected by"
        fields.append((label, f"{ruling.by}{role}{reason}"))
    for rival in result.negotiations if result else ():
        if rival.supplier != described["supplier"] and rival.last_price:
            fields.append(
                ("rival", f"{rival.supplier}, {money(rival.last_price, described['currency'])}")
            )
    say_fields(fields)
