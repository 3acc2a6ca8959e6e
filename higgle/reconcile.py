"""Compare the ledger with its own books, and with the rail by stored id. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct

from higgle.market import stripe_rail
from higgle.store.ledger import StoredLedger
from higgle.store.store import Store
from protocol.money import format_money, to_decimal
from settlement.books import Balance
from settlement.ledger import Attempt
from settlement.rails.rail import Rail, RailError


class Difference(Struct, frozen=True):
    """`subject` is a deal's id or an account's name."""

    kind: str
    subject: str
    detail: str
    reference: str | None = None


class Account(Struct, frozen=True):
    name: str
    pending: Decimal
    posted: Decimal


class Report(Struct, frozen=True):
    deals: int
    transfers: int
    differences: list[Difference]
    accounts: list[Account]


async def reconcile_store(store: Store) -> Report:
    async with stripe_rail(store) as rail:
        return await reconcile(store, rail)


async def reconcile(store: Store, rail: Rail) -> Report:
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
                differences += await _against_rail(attempt, attempt.reference, rail)
    accounts = [
        Account(name, to_decimal(balance.pending_minor), to_decimal(balance.posted_minor))
        for name, balance in balances.items()
    ]
    return Report(len(deal_ids), transfers, differences, accounts)


def _in_books(
    ledger: StoredLedger, deal_ids: list[str], balances: dict[str, Balance]
) -> Iterator[Difference]:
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
            yield Difference("books", name, detail)


def _in_deal(ledger: StoredLedger, deal_id: str, booked: Balance) -> Iterator[Difference]:
    reservation = ledger.reservation(deal_id)
    paid = [one.transfer for one in ledger.attempts(deal_id) if one.status == "paid"]
    paid_minor = sum(transfer.amount_minor for transfer in paid)
    total_minor = reservation.deal.terms.total_minor if reservation else 0
    if booked != (due := Balance(total_minor - paid_minor, paid_minor)):
        detail = f"The books have {_say(booked)}, and its total and receipts give {_say(due)}."
        yield Difference("books", deal_id, detail)
    for part, times in Counter(transfer.part for transfer in paid).items():
        if times > 1:
            yield Difference("paid_twice", deal_id, f"Part {part} was paid {times} times.")


async def _against_rail(attempt: Attempt, reference: str, rail: Rail) -> list[Difference]:
    transfer = attempt.transfer

    def differ(kind: str, detail: str) -> Difference:
        part = f"Part {transfer.part} of {transfer.parts}, {reference},"
        return Difference(kind, transfer.deal_id, f"{part} {detail}", reference)

    if attempt.rail != rail.name:
        return [differ("unchecked", f"went through {attempt.rail}, and this is {rail.name}.")]
    try:
        receipt = await rail.look_up(reference, transfer.payee)
    except RailError as error:
        return [differ("unchecked", f"could not be looked up. {error}")]
    if receipt is None:
        return [differ("missing", f"is {attempt.status} in the ledger, and unknown to the rail.")]
    behind = " Run `higgle resume`." if attempt.status in ("open", "processing") else ""
    amounts = format_money(transfer.amount_minor), format_money(receipt.amount_minor)
    return [
        differ(kind, f"has the {kind} {ours} in the ledger, and {theirs} on the rail.{advice}")
        for kind, ours, theirs, advice in (
            ("status", attempt.status, receipt.status, behind),
            ("amount", *amounts, ""),
            ("payee", transfer.payee, receipt.payee, ""),
        )
        if ours != theirs
    ]


def _say(balance: Balance) -> str:
    pending, posted = to_decimal(balance.pending_minor), to_decimal(balance.posted_minor)
    return f"{pending:,} pending and {posted:,} posted"
