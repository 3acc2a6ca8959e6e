"""A purchase's bids side by side, as a workbook for the buyer's own file. It holds no limit."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from io import BytesIO

from openpyxl import Workbook

from higgle.operations.papers.sheets import BOLD, LEFT_EDGE, SHORT, WON, WORDS, Sheet, Value
from higgle.store.comparison import Bid, bids_by_item
from higgle.store.log import PurchaseLog, SessionLog
from higgle.store.result import Comparison, Result, describe
from higgle.store.store import StoredPurchase
from negotiation.journal import PARTLY_BOUGHT
from negotiation.text.describe import describe_options
from protocol.exchange import describe_rate
from protocol.money import Price, to_decimal, to_total
from protocol.options import DELIVERY_DAYS
from scenarios.schema import BuyerLine

_LINE = ("Item", "Quantity", "Unit", "Awarded to", "Amount", "Unbought")
_BID = ("Quoted for", "List price", "Last price", "Awarded")
_OFFER = (
    "Supplier", "Outcome", "Lines", "At list prices", "Goods", "Shipping", "Total",
    "Delivery days", "Terms",
)  # fmt: skip
_CONSTRAINTS = {
    "max_suppliers": "the limit on suppliers",
    "max_share": "the limit on one supplier's share",
    "delivery": "the delivery date",
    "stock": "short stock",
    "minimums": "minimums and pack sizes",
}
_TITLE_ROW, _NAME_ROW, _HEADER_ROW = 1, 2, 3


def _standing(result: Result) -> str:
    """How the purchase stands, in a few words."""
    if result.cause == PARTLY_BOUGHT:
        return "partly bought"
    return describe(result.outcome) if result.outcome != "handed_off" else "waiting"


def render(purchase: StoredPurchase, result: Result, log: PurchaseLog) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = None
    bids, offers, summary = (
        Sheet(book.create_sheet(name), result.currency) for name in ("Bids", "Offers", "Summary")
    )
    title = f"Bids for {result.po_number or purchase.id}: {_standing(result)}"
    bids.put(_TITLE_ROW, 1, title, fit=False).font = BOLD
    _write_bids(bids, purchase.scenario.order, log, result)
    _write_offers(offers, log, result.currency)
    for row, values in enumerate(_summary(purchase, result), 1):
        label, value = summary.put_row(row, values)
        label.font, value.alignment = BOLD, WORDS
    book.save(file := BytesIO())
    return file.getvalue()


def _write_bids(sheet: Sheet, order: Sequence[BuyerLine], log: PurchaseLog, result: Result) -> None:
    """Lines down and suppliers across, the winners first."""
    last = {one.opening.supplier.did: one for one in log.sessions.values() if one.ask}
    won = {one.opening.supplier.did: one for one in log.winners}
    sessions = won | last | won
    columns = {did: len(_LINE) + len(_BID) * place + 1 for place, did in enumerate(sessions)}
    sheet.put_header(_HEADER_ROW, _LINE + _BID * len(sessions), ("Item", "Unit", "Awarded to"))
    bids = bids_by_item(log)
    for row, line in enumerate(order, _HEADER_ROW + 1):
        _write_line(sheet, row, line, bids.get(line.item, ()), columns, result.currency)
    foot, amounts = _HEADER_ROW + len(order) + 1, _LINE.index("Amount") + 1
    for row, label in enumerate(("Goods", "Shipping", "Total", "Delivery days", "Outcome"), foot):
        sheet.put(row, 1, label).font = BOLD
    if result.total is not None and result.shipping is not None:
        _write_sums(sheet, foot, amounts, result.total, result.shipping)
    for did, session in sessions.items():
        _write_supplier(sheet, foot, columns[did], session, result.currency)


def _write_line(
    sheet: Sheet,
    row: int,
    line: BuyerLine,
    bids: Sequence[Bid],
    columns: Mapping[str, int],
    currency: str,
) -> None:
    amount_minor: Price = 0
    for bid in bids:
        price, quantity = bid.line.unit_price_minor, bid.line.quantity
        prices = [to_decimal(one, currency) for one in (bid.list_price_minor, price)]
        cells = sheet.put_row(row, [quantity, *prices, None], columns[bid.did])
        if bid.has_won:
            amount_minor += price * quantity
            sheet.put(row, cells[-1].column, to_decimal(price * quantity, currency)).font = BOLD
            for cell in cells:
                cell.fill = WON
    winners = [bid for bid in bids if bid.has_won]
    names = "; ".join([bid.supplier for bid in winners])
    left = line.quantity - sum([bid.line.quantity for bid in winners])
    amount = to_decimal(amount_minor, currency) if winners else None
    cells = sheet.put_row(
        row, [line.item, line.quantity, line.unit or None, names or None, amount, left or None]
    )
    if left:
        cells[-1].fill = SHORT


def _write_supplier(
    sheet: Sheet, foot: int, first: int, session: SessionLog, currency: str
) -> None:
    """Its name, and under its prices the offer that won, or else its last."""
    last, terms = first + len(_BID) - 1, session.ask or session.opening.list_terms
    sheet.put_across(_NAME_ROW, first, last, session.supplier).font = BOLD
    column = first + _BID.index("Awarded" if session.cause == "won" else "Last price")
    total, shipping = (to_decimal(n, currency) for n in (terms.total_minor, terms.shipping_minor))
    _write_sums(sheet, foot, column, total, shipping)
    sheet.put(foot + 3, column, terms.delivery_days)
    count = len(terms.lines)
    outcome = f"{_outcome(session)}, in an offer for {count:,} line{'s' * (count > 1)}"
    sheet.put_across(foot + 4, first, last, outcome)
    for row in range(_NAME_ROW, foot + 5):
        sheet.cells.cell(row, first).border = LEFT_EDGE


def _write_sums(sheet: Sheet, foot: int, column: int, total: Decimal, shipping: Decimal) -> None:
    for row, amount in enumerate((total - shipping, shipping, total), foot):
        sheet.put(row, column, amount).font = BOLD


def _write_offers(sheet: Sheet, log: PurchaseLog, currency: str) -> None:
    """A row for each time that a supplier was asked, and for each that was left out."""
    sheet.put_header(1, _OFFER, ("Supplier", "Outcome", "Terms"))
    for row, session in enumerate(log.sessions.values(), 2):
        listed = session.opening.list_terms
        values: list[Value] = [session.supplier, _outcome(session), len(listed.lines)]
        values.append(to_decimal(listed.total_minor, currency))
        if (ask := session.ask) is not None:
            sums = (to_total(ask.goods_minor), ask.shipping_minor, ask.total_minor)
            options = {name: one for name, one in ask.options.items() if name != DELIVERY_DAYS}
            values += [to_decimal(one, currency) for one in sums]
            values += [ask.delivery_days, describe_options(options)]
        for cell in sheet.put_row(row, values):
            if session.cause == "won":
                cell.fill = WON
    for row, ending in enumerate(log.declined, 2 + len(log.sessions)):
        sheet.put_row(row, [ending.supplier, describe(ending.cause)])


def _outcome(session: SessionLog) -> str:
    if session.cause == "won" and not (session.matched and session.matched.match):
        return "chosen, but not confirmed"
    return describe(session.cause)


def _summary(purchase: StoredPurchase, result: Result) -> Iterator[tuple[str, Value]]:
    rates, buyer = purchase.scenario.exchange_rates, purchase.scenario.buyer
    facts: dict[str, Value] = {
        "Buyer": buyer.name,
        "PO number": result.po_number,
        "Purchase": purchase.id,
        "Begun": date.fromtimestamp(purchase.created_at),
        "Status": f"{_standing(result).capitalize()}. {result.detail}",
        "Deliver to": buyer.destination or None,
        "Needed by": result.need_by,
        "Currency": result.currency,
        "Exchange rates": ", ".join([describe_rate(*one) for one in rates.items()]) or None,
        "Total": result.total,
        "Of which shipping": result.shipping,
    }
    if result.award is not None:
        facts |= _savings(result.award)
    yield from ((label, value) for label, value in facts.items() if value is not None)
    for deal in result.deals:
        yield f"{deal.supplier} ({deal.deal_id})", deal.total
        yield from ((f"Condition with {deal.supplier}", one) for one in deal.conditions)
    yield from ((f"Unbought: {one.item}", one.quantity) for one in result.unbought)
    yield "Confidential", "This file shows every supplier's prices."


def _savings(award: Comparison) -> dict[str, Value]:
    costs = award.constraint_costs.items()
    return {
        "At the winners' list prices": award.list_total,
        "Saving on list prices": award.saving_on_list,
        "Best single supplier": award.best_single_supplier,
        "Its total": award.best_single_total,
        "Saving on the best single supplier": award.saving_on_best_single,
        **{f"Estimated cost of {_CONSTRAINTS.get(name, name)}": cost for name, cost in costs},
        "Time ran out: an award may be cheaper by": award.gap or None,
    }
