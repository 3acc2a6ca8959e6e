"""A purchase's negotiations, as its client names them and is told of them.

Everything here comes from the views and from the buyer's own journal. No cause or detail is passed
on as it stands, since the journal names limits. Whatever a supplier wrote is fenced.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from higgle.services.mcp import Mistake
from higgle.services.mcp.moves import open_moves, stated_price
from higgle.store.log import PurchaseLog, SessionLog
from higgle.store.result import Ending
from negotiation.client_seat import Prompt
from negotiation.journal import NO_AWARD, NOT_CHOSEN, SUPERSEDED
from negotiation.llm import many_terms
from negotiation.text.describe import Counted, describe_options
from negotiation.text.guards import fence, quote
from negotiation.view import View
from protocol.channel import CANNOT_SUPPLY, OUTAGES
from protocol.money import price_of, to_decimal
from protocol.names import name_key
from protocol.rulebook import BUYER, SUPPLIER
from protocol.terms import Terms
from protocol.text import clean

Fields = dict[str, Any]

LINES_SHOWN = 10
YOUR_MOVE, WAITING = "your_move", "waiting"

_MOST_NAME_CHARACTERS = 200
# One sentence for every limit, and the one that a person in this seat gets.
_VETO = "Those terms are outside the limits set for your side."
_ENDINGS = {
    **dict.fromkeys(OUTAGES, "The supplier could not be reached, or gave no usable answer."),
    **dict.fromkeys((*CANNOT_SUPPLY, "minimums"), "The supplier cannot fill this order."),
    **dict.fromkeys(("unclear", "unconfirmed"), "The supplier's terms could not be made sure of."),
    **dict.fromkeys(("trust", "changed_price"), "The supplier went back on its offers."),
    **dict.fromkeys(("hard_cap", "budget", "shared_budget", "terms"), _VETO),
    **dict.fromkeys(("supplier_left", "reneged"), "The supplier withdrew."),
    **dict.fromkeys(("outbid", NOT_CHOSEN), "Another offer was taken."),
    "walked_away": "You ended it.",
    "deadline": "The rounds ran out.",
    "no_answer": "The supplier did not answer in time.",
    "offer_expired": "The offer expired before the order could be placed.",
    "too_slow": "The supplier could not deliver in time.",
    "approval_rejected": "The purchase needed approval, and that was refused.",
    "approval_expired": "The purchase needed approval, and none came in time.",
    "cancelled": "A person cancelled the purchase.",
    NO_AWARD: "The agreed offers did not make up the order.",
    SUPERSEDED: "The supplier was asked again, for a part of the order.",
}


def their_words(words: str) -> str:
    return fence(clean(words))


def their_name(name: str) -> str:
    return fence(clean(name, _MOST_NAME_CHARACTERS))


class Table:
    """A supplier goes by a handle, such as "s1", so that its own words stay inside their fence.

    Of the `prompts`, it keeps those that the journal has not gone past.
    """

    def __init__(self, log: PurchaseLog, prompts: Mapping[str, Prompt]) -> None:
        self.log = log
        by_did: dict[str, list[SessionLog]] = {}
        for one in log.sessions.values():
            by_did.setdefault(one.opening.supplier.did, []).append(one)
        self._sessions = {f"s{n}": own for n, own in enumerate(by_did.values(), start=1)}
        self._prompts = {
            id: prompt
            for id, prompt in prompts.items()
            if self.is_at(prompt) and log.sessions[id].cause == "open"
        }

    def having(self, status: str) -> list[str]:
        """The handles of the suppliers with a negotiation that stands so."""
        return [h for h, own in self._sessions.items() if status in map(self._status, own)]

    def handle_of(self, typed: str) -> str:
        """By its handle or its name. Raises `Mistake`."""
        if (key := name_key(typed)) in self._sessions:
            return key
        named = [
            handle
            for handle, (one, *_) in self._sessions.items()
            if key in map(name_key, (one.supplier, quote(one.supplier), their_name(one.supplier)))
        ]
        if len(named) == 1:
            return named[0]
        known = [f"{h} for {their_name(own[0].supplier)}" for h, own in self._sessions.items()]
        problem = "Several suppliers have that name" if named else "There is no such supplier here"
        raise Mistake(f"{problem}. Give as supplier: {'; '.join(known) or 'nobody'}.")

    def prompt_for(self, handle: str) -> Prompt | None:
        found = (self._prompts.get(one.opening.session_id) for one in self._sessions[handle])
        return next(filter(None, found), None)

    def is_at(self, prompt: Prompt) -> bool:
        """Whether the prompt's negotiation has had just the moves that this journal has."""
        session = self.log.sessions.get(prompt.session_id)
        return session is not None and len(session.moves) == prompt.step

    def why_no_move(self, handle: str) -> str:
        last = self._sessions[handle][-1]
        if last.cause == "open":
            return f"It is not your move with {handle}, which has yet to be answered."
        if last.cause in ("agreed", "won"):
            return f"You have agreed with {handle}, and there is no more to say to it."
        return f"The negotiation with {handle} has ended for good. {_why_ended(last)}"

    def rows(self) -> list[Fields]:
        """Each supplier's live negotiations, or else its last."""
        return [
            self._row(handle, one)
            for handle, own in self._sessions.items()
            for one in [one for one in own if self._status(one) != "ended"] or own[-1:]
        ]

    def declined(self) -> list[Fields]:
        """Some of the suppliers that opened no session."""
        opened = {one.supplier for one in self.log.sessions.values()}
        out = {one.supplier: one for one in self.log.declined if one.supplier not in opened}
        rows = [{"name": their_name(name), "why": _why_ended(one)} for name, one in out.items()]
        return rows[:LINES_SHOWN]

    def _status(self, session: SessionLog) -> str:
        if session.cause == "open":
            return YOUR_MOVE if session.opening.session_id in self._prompts else WAITING
        return {"agreed": "agreed", "won": "chosen"}.get(session.cause, "ended")

    def _row(self, handle: str, session: SessionLog) -> Fields:
        status, currency = self._status(session), session.opening.currency
        row: Fields = {"supplier": handle, "name": their_name(session.supplier), "status": status}
        if status == "ended":
            return row | {"why": _why_ended(session)}
        listed = session.opening.list_terms
        count = len(listed.lines)
        row["prices_are"] = (
            f"for all {count:,} lines together, as one lot"
            if count > 1
            else f"for one unit, of {listed.quantity:,} \u00d7 {quote(listed.lines[0].item)}"
        )
        for move, terms in session.offers(BUYER)[-1:]:
            row["your_offer"] = offer_fields(terms, currency)
            if ("sanitizer", move.round) in [(one.guard, one.round) for one in session.guards]:
                row["your_offer"]["note"] = "A filter sent stock words in place of your text."
        for move, terms in session.offers(SUPPLIER)[-1:]:
            said = {"said": their_words(move.act.text)} if move.act.text else {}
            row["their_offer"] = {"move": move.act.move, **offer_fields(terms, currency), **said}
        if (prompt := self._prompts.get(session.opening.session_id)) is not None:
            row |= _to_decide(prompt.view, listed)
        return row


def line_fields(line: Counted) -> Fields:
    return {"item": line.item, "quantity": line.quantity}


def offer_fields(terms: Terms, currency: str) -> Fields:
    fields: Fields = {"unit_price": stated_price(terms, currency)}
    if terms.shipping_minor:
        fields["shipping"] = to_decimal(terms.shipping_minor, currency)
    terms_in_words = their_words(describe_options(terms.options))
    return fields | {"total": to_decimal(terms.total_minor, currency), "terms": terms_in_words}


def _why_ended(session: SessionLog | Ending) -> str:
    return _ENDINGS.get(session.cause, "It could not go on.")


def _to_decide(view: View, listed: Terms) -> Fields:
    def amount(worth_minor: int) -> Decimal:
        units = view.quantity if view.lot else 1
        return to_decimal(price_of(worth_minor * units, view.per), view.currency)

    fields: Fields = {
        "moves": open_moves(view),
        "round": f"{view.round} of {view.rounds}" + ", and their offer is final" * view.closing,
        "your_target": amount(view.opening_minor),
        "your_limit": amount(view.limit_minor),
    }
    if view.their_offers:
        worth = view.their_offers[-1].worth_minor
        fields["their_offer_is_within_your_limit"] = view.within_limit(worth)
        if view.valuation and view.valuation.worths:
            fields["their_offer_counting_its_terms"] = amount(worth)
    else:
        fields["list_offer"] = offer_fields(listed, view.currency)
    if view.lot:
        fields["every_line_is_within_its_limit_up_to"] = amount(view.reserve_minor)
    # The lines do not change, so the opening view is enough.
    if view.lot and not view.my_offers:
        largest = sorted(view.lot, key=lambda line: -line.quantity * line.unit_price_minor)
        fields["largest_lines"] = [
            line_fields(n) | {"list_price": to_decimal(n.unit_price_minor, view.currency)}
            for n in largest[:LINES_SHOWN]
        ]
    if view.is_part:
        fields["is_part_of_the_order"] = True
    if choices := many_terms.choices(view):
        fields["open_terms"] = {
            name: {option: to_decimal(worth, view.currency) for option, worth in own.items()}
            for name, own in choices.items()
        }
    return fields
