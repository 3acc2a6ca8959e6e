"""How a purchase ends, and why it has no deal or none yet, as a cause and a sentence."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.allocation.problem import Obstacle
from buyer_agent.negotiation import AWAITING_REPLY
from negotiation.journal import (
    NO_AWARD,
    NOT_CHOSEN,
    PARTLY_BOUGHT,
    SUPERSEDED,
    Allotted,
    Awarded,
    Declined,
    Ended,
    Event,
    Finished,
    Opened,
)
from protocol.channel import BROKER_DOWN, CANNOT_SUPPLY, OUTAGES, PENDING, UNAVAILABLE
from protocol.errors import PeerError
from protocol.terms import Line, Opening
from settlement.orders.order import Order

# A supplier's own journal of a session. It is empty for a supplier that somebody else runs.
SuppliersJournal = Callable[[Opening], Sequence[Event]]

NO_AGREEMENT = "no_agreement"

_DISAGREEMENTS = ("deadline", "walked_away", "floor")
_VETOES = ("hard_cap", "budget", "terms")
_MOST_NAMES = 3
_NOBODY_COULD = "No supplier could take the order."
_NOT_MADE_UP = "The agreed offers do not make up the order."
_SPLIT_IT = "To split the order between suppliers, set `buyer.award.max_suppliers` to 2 or more."

# Each follows one supplier's name, or several.
_WHAT_HAPPENED = {
    NO_AGREEMENT: "did not agree within the buyer's limits",
    NOT_CHOSEN: "got no order from the buyer's negotiator",
    "supplier_left": "withdrew",
    "hard_cap": "would have cost more than a hard cap",
    "budget": "would have cost more than the budget",
    "shared_budget": "agreed, but the shared budget cannot cover it",
    "terms": "offered only terms that the buyer rules out",
    "trust": "lost the buyer's trust",
    "no_answer": "had yet to answer, as for an approval, when `buyer.wait_hours` ran out",
    "reneged": "withdrew from a firm offer",
    "offer_expired": "let a firm offer lapse",
    "out_of_stock": "had too little stock",
    "not_sold": "did not take the item, a line, the currency or the destination",
    "delisted": "stopped selling the item",
    "cost_rose": "withdrew after a rise in cost",
    "delivery_slipped": "could no longer deliver in time",
    "too_slow": "could not deliver in time",
    "minimums": "had a minimum or a pack size that the order does not meet",
    "unreachable": "could not be reached",
    "timeout": "did not answer in time",
    "internal_error": "could not handle the message",
    "busy": "had no room for another session",
    "rate_limited": "refused the request as one too many",
    "unclear": "named no price that could be read",
    "unconfirmed": "did not confirm the terms",
    "changed_price": "changed the price after agreeing to one",
    "one_line_only": "speaks only words, and can be asked for only one item",
    "needs_login": "wants a login that was not given",
    "no_card": "has no agent card",
    "no_interface": "offers neither JSON-RPC nor REST",
    "task_failed": "failed at its task",
    "refused": "refused the message",
    "oversized": "sent too much",
    "malformed": "sent something that could not be read",
    PENDING: "put off the answer",
    BROKER_DOWN: "could not be reached through the MQTT broker",
    UNAVAILABLE: "could not reach the catalogue",
}


class _Loss(Struct, frozen=True):
    """How one supplier came to make no deal. `failed` means that its negotiator did."""

    supplier: str
    cause: str
    detail: str = ""
    failed: bool = False
    opened: bool = True
    had_won: bool = False

    @property
    def could_not_supply(self) -> bool:
        return not self.opened and self.cause in (*CANNOT_SUPPLY, "too_slow", "minimums")


def no_deal(
    events: Sequence[Event],
    suppliers_journal: SuppliersJournal,
    obstacle: Obstacle | None = None,
    may_split: bool = False,
) -> Finished:
    """What became of each supplier, after the line and the constraint to blame, if there is one."""
    ending = _by_losses(events, suppliers_journal)
    over = (one for one in reversed(events) if type(one) is Ended and one.cause == ending.cause)
    if may_split and ending.cause in ("budget", "shared_budget") and (refusal := next(over).detail):
        return replace(ending, detail=refusal)
    # A plain agent that could not be asked has no listing, so the solver thinks that nobody sells.
    faults = [one.cause for one in events if type(one) is Declined and one.detail]
    if ending.outcome != "no_deal" or ending.cause in faults:
        return ending
    if obstacle is not None:
        is_price = obstacle.constraint in ("reservation", "agreement")
        cause = ending.cause if is_price else "no_supplier"
        if is_price and cause == "no_supplier":
            cause = NO_AGREEMENT
        return Finished("no_deal", cause, _after(obstacle.detail, ending))
    short = [one for one in events if type(one) is Declined and one.cause == "out_of_stock"]
    if short[1:] and not may_split:
        return replace(ending, detail=f"{ending.detail} {_SPLIT_IT}")
    return ending


def of_orders(orders: Sequence[Order]) -> Finished:
    """How a purchase stands whose deals are these orders."""
    if unpaid := [one for one in orders if one.is_unpaid]:
        return Finished("ordered", detail=" ".join(dict.fromkeys(map(_when_paid, unpaid))))
    if not orders or not all(one.is_void for one in orders):
        return Finished("settled")
    last = orders[-1]
    cause = "written_off" if last.written_off else "cancelled"
    note = last.written_off or last.closed
    assert note is not None
    detail = f"{note.by} ended the order: {note.reason.rstrip('.')}."
    return Finished("no_deal", cause, detail)


def _when_paid(order: Order) -> str:
    if order.dispute:
        return "A payment is in dispute, and `higgle waiting` shows the ways out."
    if (days := order.credit_days) is None:
        return "`higgle orders pay` pays it, when its terms say so."
    return f"Each delivery is paid for {f'{days} days after' if days else 'as'} it is received."


def partly_bought(bought: Finished, unbought: Sequence[Line], ending: Finished) -> Finished:
    detail = _after(f"Still unbought: {in_words(unbought)}.", ending)
    return Finished(bought.outcome, PARTLY_BOUGHT, f"{detail} {bought.detail}".strip())


def _after(headline: str, ending: Finished) -> str:
    """The ending's sentences, with this in the place of a vaguer first one."""
    rest = ending.detail.removeprefix(_NOBODY_COULD).removeprefix(_NOT_MADE_UP)
    return f"{headline} {rest.strip()}".strip()


def in_words(lines: Sequence[Line]) -> str:
    return _listed([f"{line.quantity:,} of {line.item}" for line in lines])


def _by_losses(events: Sequence[Event], suppliers_journal: SuppliersJournal) -> Finished:
    """The cause is that of the loss which says most, and the sentence accounts for them all."""
    for event in events:
        if type(event) is Ended and (event.failed or event.cause == "unpayable"):
            return Finished("failed", event.cause, event.detail)
    losses = sorted(_losses(events, suppliers_journal), key=_rank)
    causes = {one.cause for one in losses}
    some_agreed = any(type(event) is Allotted or _is_let_go(event) for event in events)
    if causes and causes <= {NO_AGREEMENT, *_VETOES} and not some_agreed:
        vetoes = _sentences([one for one in losses if one.cause in _VETOES])
        detail = " ".join(["No supplier agreed within the buyer's limits.", *vetoes])
        return Finished("no_deal", losses[0].cause, detail)
    detail = " ".join(_sentences(losses))
    if some_agreed and not losses:
        return Finished("no_deal", NO_AGREEMENT, _NOT_MADE_UP)
    if all(one.could_not_supply for one in losses):
        return Finished("no_deal", "no_supplier", f"{_NOBODY_COULD} {detail}".strip())
    # With nobody heard from, the market has not said no.
    return Finished("failed" if causes <= OUTAGES else "no_deal", losses[0].cause, detail)


def awaiting_renewal(supplier: str, error: PeerError) -> Finished:
    kept = "The deal is kept: run `higgle resume` to ask again."
    if error.code == PENDING:
        return Finished(
            "handed_off", AWAITING_REPLY, f"{supplier} has yet to renew its offer. {kept}"
        )
    return Finished(
        "failed",
        error.code,
        f"{supplier} {_what(error.code)}, so its offer is not renewed yet. {kept}",
    )


def in_doubt(supplier: str, error: PeerError) -> Finished:
    detail = f"{supplier} has not acknowledged the acceptance: it {_what(error.code)}."
    return Finished("failed", "in_doubt", f"{detail} Run `higgle resume` to ask again.")


def no_record(error: PeerError) -> Finished:
    return Finished("failed", "no_record", f"The supplier gave no record. {error}")


def _losses(events: Sequence[Event], suppliers_journal: SuppliersJournal) -> Iterator[_Loss]:
    """Each supplier's last word. One that went on to agree has lost nothing, unless it had won."""
    openings, winners, last = {}, set[str](), dict[str, _Loss | None]()
    for event in events:
        if type(event) is Opened:
            openings[event.opening.session_id] = event.opening
        elif isinstance(event, Awarded | Allotted):
            winners.update([event.session_id] if isinstance(event, Awarded) else event.session_ids)
        elif type(event) is Declined:
            last[event.did or event.supplier] = _Loss(event.supplier, event.cause, opened=False)
        elif type(event) is Ended and event.cause != SUPERSEDED:
            opening = openings[event.session_id]
            earlier = last.get(did := opening.supplier.did)
            if earlier is None or not earlier.had_won or not _is_let_go(event):
                had_won = event.session_id in winners
                last[did] = (
                    None if _is_let_go(event) else _loss(event, opening, had_won, suppliers_journal)
                )
    return filter(None, last.values())


def _is_let_go(event: Event) -> bool:
    return type(event) is Ended and event.cause in ("outbid", NO_AWARD)


def _loss(
    ended: Ended, opening: Opening, had_won: bool, suppliers_journal: SuppliersJournal
) -> _Loss:
    if ended.cause in ("supplier_left", "reneged"):
        ended = next((one for one in suppliers_journal(opening) if type(one) is Ended), ended)
    cause = NO_AGREEMENT if ended.cause in _DISAGREEMENTS else ended.cause
    return _Loss(opening.supplier.name, cause, ended.detail, ended.failed, had_won=had_won)


def _rank(loss: _Loss) -> tuple[bool, int]:
    """A winner's loss first. Then a fault, a veto, plain disagreement, and last a plain no."""
    if loss.cause == "supplier_left" or loss.could_not_supply:
        return not loss.had_won, 3 + (not loss.opened)
    return not loss.had_won, 2 if loss.cause == NO_AGREEMENT else loss.cause in _VETOES


def _sentences(losses: Sequence[_Loss]) -> Iterator[str]:
    by_cause: dict[str, list[_Loss]] = {}
    for loss in losses:
        by_cause.setdefault(loss.cause, []).append(loss)
    for cause, alike in by_cause.items():
        names = _listed(list(dict.fromkeys(one.supplier for one in alike)))
        if alike[0].failed:
            yield f"The negotiator of {names} failed: {alike[0].detail.rstrip('.')}."
        else:
            yield f"{names} {_what(cause)}."


def _what(cause: str) -> str:
    return _WHAT_HAPPENED.get(cause) or f"stopped with the cause `{cause}`"


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMES + 1:
        names = [*names[:_MOST_NAMES], f"{len(names) - _MOST_NAMES:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
