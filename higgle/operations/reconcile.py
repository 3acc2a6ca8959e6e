"""Compare the ledger with its own books, and both ways with the rail. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import astuple

from higgle.store.ledger import StoredLedger
from higgle.store.purchases import read_log
from higgle.store.store import Store
from higgle.world.routing import routes_of
from negotiation.journal import ALREADY_PAID
from protocol.currencies import USD
from protocol.money import format_money, to_decimal
from settlement.attempts import with_sums
from settlement.books import Balance
from settlement.deal import purchase_id_of
from settlement.ledger import Attempt
from settlement.rails.rail import PaymentRequest, Rail, RailError
from settlement.rails.route import Route


class Discrepancy(Struct, frozen=True):
    """`subject` is a deal's id or an account's name."""

    kind: str
    subject: str
    detail: str
    reference: str | None = None


class Account(Struct, frozen=True):
    name: str
    pending: Decimal
    posted: Decimal
    payable: Decimal


class Reconciliation(Struct, frozen=True):
    deals: int
    transfers: int
    differences: list[Discrepancy]
    accounts: list[Account]


async def reconcile_store(store: Store) -> Reconciliation:
    """Against the environment's rail, and every rail that a payment or an open purchase is on."""
    routes = routes_of(store)
    async with AsyncExitStack() as stack:
        chosen = await stack.enter_async_context(routes.open(routes.chosen))
        rails: dict[Route | None, Rail] = {None: chosen, routes.chosen: chosen}
        rail_of = {}
        paying = map(purchase_id_of, store.ledger.deals_with_attempts(limit=-1))
        for id in (*paying, *store.unfinished(), *dict(store.orders.live_purchases())):
            if (route := store.route(id)) not in rails and route is not None:
                rails[route] = await stack.enter_async_context(
                    routes.open(await routes.located(route))
                )
            rail_of[id] = rails[route]
        return await reconcile(store, chosen, rail_of)


async def reconcile(store: Store, rail: Rail, rail_of: Mapping[str, Rail] = {}) -> Reconciliation:
    """`rail_of` has the purchases that are on a rail of their own."""
    ledger = store.ledger
    with store.database.snapshot():
        deal_ids, balances = list(ledger.deal_ids()), ledger.balances()
        differences = list(_in_books(ledger, deal_ids, balances))
    transfers = 0
    for deal_id in deal_ids:
        for attempt in ledger.attempts(deal_id):
            # Without a stored reference nothing was funded, and there is nothing to ask about.
            if attempt.reference is not None:
                transfers += 1
                differences += await _against_rail(
                    attempt, attempt.reference, rail_of.get(purchase_id_of(deal_id), rail)
                )
    for one in dict.fromkeys([rail, *rail_of.values()]):
        # One simulator can be reached by two routes.
        differences = list(dict.fromkeys([*differences, *await _unrecorded(store, one)]))
    accounts = [
        Account(name, *[to_decimal(amount, USD) for amount in astuple(balance)])
        for name, balance in balances.items()
    ]
    return Reconciliation(len(deal_ids), transfers, differences, accounts)


def _in_books(
    ledger: StoredLedger, deal_ids: list[str], balances: dict[str, Balance]
) -> Iterator[Discrepancy]:
    summed: defaultdict[str, Balance] = defaultdict(Balance)
    for deal_id in deal_ids:
        booked = Balance()
        for posting in ledger.postings(deal_id):
            booked = booked.after(posting, 1)
            summed[posting.debit] = summed[posting.debit].after(posting, 1)
            summed[posting.credit] = summed[posting.credit].after(posting, -1)
        yield from _in_deal(ledger, deal_id, booked)
    for name in sorted(summed.keys() | balances.keys()):
        if (stated := balances.get(name, Balance())) != summed[name]:
            detail = f"Its balance is {_say(stated)}, and its postings give {_say(summed[name])}."
            yield Discrepancy("books", name, detail)


def _in_deal(ledger: StoredLedger, deal_id: str, booked: Balance) -> Iterator[Discrepancy]:
    reservation, order = ledger.reservation(deal_id), ledger.order(deal_id)
    attempts = ledger.attempts(deal_id)
    paid = [one.transfer for one in attempts if one.status == "paid"]
    due = Balance(reservation.deal.payable_minor if reservation else 0)
    if order is not None and reservation is not None:
        due = with_sums(order, attempts, 0).balance
    if booked != due:
        detail = f"The books have {_say(booked)}, and its total and receipts give {_say(due)}."
        yield Discrepancy("books", deal_id, detail)
    for part, times in Counter(transfer.part for transfer in paid).items():
        if times > 1:
            yield Discrepancy("paid_twice", deal_id, f"Part {part} was paid {times} times.")


async def _against_rail(attempt: Attempt, reference: str, rail: Rail) -> list[Discrepancy]:
    transfer = attempt.transfer

    def differ(kind: str, detail: str) -> Discrepancy:
        part = f"Part {transfer.part} of {transfer.parts}, {reference},"
        return Discrepancy(kind, transfer.deal_id, f"{part} {detail}", reference)

    if attempt.rail != rail.name:
        return [differ("unchecked", f"went through {attempt.rail}, and this is {rail.name}.")]
    try:
        receipt = await rail.look_up(reference, transfer.payee)
    except RailError as error:
        return [differ("unchecked", f"could not be looked up. {error}")]
    if receipt is None:
        return [differ("missing", f"is {attempt.status} in the ledger, and unknown to the rail.")]
    behind = "" if attempt.is_final else " Run `higgle resume`."
    refunds = [format_money(one.refunded_minor, USD) for one in (attempt, receipt)]
    amounts = format_money(transfer.amount_minor, USD), format_money(receipt.amount_minor, USD)
    return [
        differ(kind, f"has the {kind} {ours} in the ledger, and {theirs} on the rail.{advice}")
        for kind, ours, theirs, advice in (
            ("status", attempt.status, receipt.status, behind),
            ("amount", *amounts, ""),
            ("payee", transfer.payee, receipt.payee, ""),
            ("refund", *refunds, f" Run `higgle resume {purchase_id_of(transfer.deal_id)}`."),
        )
        if ours != theirs
    ]


async def _unrecorded(store: Store, rail: Rail) -> list[Discrepancy]:
    """A reference is stored before it is funded, so a payment under way is never one of these."""
    try:
        requests = await rail.requests(0)
    except RailError as error:
        return [Discrepancy("unchecked", rail.name, f"Its payments could not be listed. {error}")]
    ledger_id = store.ledger.id
    return [
        _difference(store, one)
        for one, id in ((one, purchase_id_of(one.transfer.deal_id)) for one in requests)
        if one.receipt.has_moved
        and (one.transfer.ledger_id == ledger_id or store.has_purchase(id))
        and store.ledger.attempt_with(one.receipt.reference) is None
    ]


def _may_close(store: Store, deal_id: str) -> bool:
    if store.orders.get(deal_id):
        return True
    purchase_id = purchase_id_of(deal_id)
    if not store.is_unfinished(purchase_id):
        return False
    return read_log(store, store.purchase(purchase_id)).finished.cause != ALREADY_PAID


def _difference(store: Store, request: PaymentRequest) -> Discrepancy:
    transfer, receipt = request.transfer, request.receipt
    can_resume, id = _may_close(store, transfer.deal_id), purchase_id_of(transfer.deal_id)
    advice = f" `higgle orders write-off {id}` enters it here." if store.has_purchase(id) else ""
    amount = format_money(receipt.amount_minor, USD)
    detail = (
        f"Part {transfer.part} of {transfer.parts}, {receipt.reference}, is {receipt.status} on "
        f"the rail, {amount} to {receipt.payee}, and the ledger lacks it. "
    ) + (
        f"To record it, approve the purchase if it waits, or else run `higgle resume {id}`. "
        "Nothing is paid twice."
        if can_resume
        else "A later copy of this store made it, and has its deal." + advice
    )
    return Discrepancy("unrecorded", transfer.deal_id, detail, receipt.reference)


def _say(balance: Balance) -> str:
    pending, posted, payable = [to_decimal(amount, USD) for amount in astuple(balance)]
    return f"{pending:,} pending, {payable:,} payable and {posted:,} posted"
