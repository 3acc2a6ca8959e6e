"""How a sent quote ends: its customer accepts or declines it, or it lapses."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta

from msgspec.structs import replace

from protocol.acts import Act
from protocol.errors import InputError
from protocol.money import format_money
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY
from settlement.rulings import Ruling, RulingRefused, check_unchanged
from supplier_agents.quote_desk.orchestrator import describe, withdraw
from supplier_agents.quote_desk.quote import OPEN, Change, Quote, Status, as_sent
from supplier_agents.quote_desk.rulings import question

ANSWERS = {"accept": Status.ACCEPTED, "decline": Status.DECLINED}

# The customer may or may not hold a newer letter, so nobody can say which one it answers.
_IN_DOUBT = (Status.SENDING, Status.SEND_UNCONFIRMED)


def lapse_time(quote: Quote, sent_at: int) -> int:
    """The midnight, in UTC as a letter's date is, after its last day or that of a line's price."""
    valid_until = datetime.fromtimestamp(sent_at, UTC).date() + timedelta(quote.desk.valid_days)
    last = min([valid_until, *(one.valid_until for one in quote.items if one.valid_until)])
    return int(datetime.combine(last + timedelta(1), time(), UTC).timestamp())


def last_day(quote: Quote) -> date | None:
    if quote.lapses_at is None:
        return None
    return datetime.fromtimestamp(quote.lapses_at - 1, UTC).date()


def may_answer(quote: Quote) -> bool:
    """The letter that was sent stands while a counter to it is worked on."""
    stands = quote.status is Status.SENT or quote.status in OPEN
    return bool(stands and quote.sent and quote.rfq.email) and quote.status not in _IN_DOUBT


def answer(quote: Quote, ruling: Ruling, now: int) -> Change:
    """Record what a customer said, by mail or phone, of the letter that was last sent."""
    _check_answerable(quote)
    _check_revision(quote, ruling)
    if ruling.choice == "accept" and _is_past(quote, now):
        raise RulingRefused("closed", f"{quote.id} was valid through {last_day(quote)}.")
    status = ANSWERS[ruling.choice]
    said = f"The customer {status} {_letter(quote)}."
    if quote.status is not Status.SENT:
        said += " Its counter is dropped."
    return _end(quote, status, "by_customer", ruling.by, f"{said} {ruling.reason}".strip())


def by_itself(quote: Quote, acts: Sequence[Act], now: int) -> Change | None:
    """The ending that has come about with no person, by time or by its negotiation's `acts`."""
    last = acts[-1] if acts else None
    if last is not None and last.move is WALK_AWAY:
        return _after_leaving(quote, last)
    if quote.status is not Status.SENT:
        return None
    if last is not None and last.accepts is not None and (terms := acts[-2].terms) is not None:
        total = format_money(terms.total_minor, quote.desk.currency)
        said = f"The buyer's agent accepted a signed offer of {total}, under {_letter(quote)}."
        return _end(quote, Status.ACCEPTED, "by_agent", quote.rfq.customer, said)
    # A signed offer cannot be taken back before it expires.
    is_offered = any(now <= act.expires_at for act in acts if act.sender is SUPPLIER)
    if _is_past(quote, now) and not is_offered:
        said = f"No answer was recorded to {_letter(quote)}, valid through {last_day(quote)}."
        return _end(quote, Status.LAPSED, "", "orchestrator", said)
    return None


def _after_leaving(quote: Quote, leaving: Act) -> Change | None:
    if not (quote.owner or quote.status in (Status.SENT, Status.ACCEPTED)):
        return None
    if not quote.sent:
        return withdraw(quote)
    if leaving.sender is BUYER:
        said = f"The buyer's agent walked away from {_letter(quote)}."
        return _end(quote, Status.DECLINED, "by_agent", quote.rfq.customer, said)
    # Even an acceptance can be met so, as when it came late or the stock is gone.
    said = f"The supplier left the negotiation, which ends {_letter(quote)}."
    return _end(quote, Status.WITHDRAWN, "negotiation_ended", "orchestrator", said)


def _check_answerable(quote: Quote) -> None:
    if not quote.rfq.email:
        raise InputError(f"{quote.id} is in a market, where its buyer's agent answers it.")
    if may_answer(quote):
        return
    if quote.status is Status.LAPSED:
        why = f"was valid through {last_day(quote)}, and has lapsed. Submit the request again"
    elif quote.status in _IN_DOUBT:
        why = f"is {quote.status}, so it is not known what the customer has. Settle that first"
    else:
        why = f"is {quote.status}. Only a sent quote is accepted or declined"
    raise RulingRefused("closed", f"{quote.id} {why}.")


def _check_revision(quote: Quote, ruling: Ruling) -> None:
    """Every revision from the last send on names the same letter."""
    read, stands = ruling.revision, f"What stands is {_letter(quote)}."
    if read is None:
        if quote.counters and ruling.choice == "accept":
            raise RulingRefused(
                "changed",
                f"{quote.id} was countered, so say which revision the customer accepts. {stands} "
                f"For that one, add --revision {quote.sent_revision}.",
            )
    elif read < quote.sent_revision:
        problem = f"Revision {read} of {quote.id} is superseded, so nothing was done. {stands}"
        raise RulingRefused("changed", problem)
    else:
        check_unchanged(question(quote), max(read, quote.revision), ruling.digest)


def _is_past(quote: Quote, now: int) -> bool:
    return quote.lapses_at is not None and now >= quote.lapses_at


def _letter(quote: Quote) -> str:
    return f"revision {quote.sent_revision} ({describe(quote, quote.sent[-1].price)})"


def _end(quote: Quote, status: Status, cause: str, actor: str, detail: str) -> Change:
    ended = replace(as_sent(quote), status=status, cause=cause, findings=(detail,))
    return Change(ended, "transition", actor, detail)
