"""From a reading, which names only some terms, to the whole move that a person can confirm."""

from negotiation.people.conversation import Stake
from negotiation.people.table import Table
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.names import Names, spoken
from negotiation.reading.reading import Context, Intent, Unclear
from protocol.money import MAX_AMOUNT_MINOR
from protocol.options import as_number
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, WALK_AWAY, Move
from protocol.terms import Terms, vary


class NotNegotiable(Exception):
    """The person asks for a term or an option that this negotiation does not have."""


def propose(intent: Intent, draft: Draft, table: Table) -> tuple[Move, Terms | None]:
    """Terms that the draft lacks stay as in the person's last offer. Raises `Unclear`."""
    mine, theirs = table.last(table.side), table.terms_of(table.agents_side)
    if intent is Intent.LEAVE:
        return WALK_AWAY, None
    if intent is Intent.ACCEPT:
        if not theirs:
            raise Unclear("We have made no offer yet. What price do you propose?")
        return ACCEPT, theirs[-1]
    if table.closing:
        raise Unclear("That was our last offer. Will you accept it, or walk away?")
    _check_settled(draft, table)
    price = draft.unit_price_minor or (mine.unit_price_minor if mine else None)
    if price is None:
        raise Unclear("What unit price do you propose?", PRICE)
    listed = table.opening.list_terms
    terms = vary(listed, table.opening.negotiable, price, (mine or listed).options | draft.terms)
    if price <= 0 or terms.total_minor > MAX_AMOUNT_MINOR:
        raise Unclear(
            "No order can be placed at that price. What unit price do you propose?", PRICE
        )
    if theirs and terms.options == theirs[-1].options:
        # The rules make this an acceptance at their price, so that is what must be confirmed.
        asked = theirs[-1].unit_price_minor
        if price >= asked if table.side is BUYER else price <= asked:
            return ACCEPT, theirs[-1]
    return HOLD if terms == mine else COUNTER, terms


def caution(own: Stake | None, table: Table, move: Move, terms: Terms | None) -> str:
    """Of the person's own limit, which their side's negotiator may know. Never of a hard cap."""
    if own is None or terms is None or move is HOLD:
        return ""
    if own.valuation is not None and not own.valuation.accepts(terms):
        return "Those terms are ruled out for your side, so confirming ends the negotiation. "
    if table.side is BUYER:
        over = own.equivalent(terms) > own.limit_minor
        return "That is over the reservation price set for your side. " if over else ""
    if own.equivalent(terms) < own.limit_minor:
        return "That is under the floor set for your side, so confirming it ends the negotiation. "
    return ""


def _check_settled(draft: Draft, table: Table) -> None:
    for name, option in draft.terms.items():
        _check_option(table, name, option)
    if draft.unsettled:
        raise Unclear(f"What {spoken(draft.unsettled[0])} do you propose?")
    if draft.unnamed:
        raise Names(Context(negotiable=table.opening.negotiable)).ask_which()


def _check_option(table: Table, name: str, option: str) -> None:
    opening, words = table.opening, name.replace("_", " ")
    offered = next((term.options for term in opening.negotiable if term.name == name), ())
    if option in offered or option == opening.list_terms.option(name):
        return
    if (wanted := as_number(option)) is not None:
        alike = sorted((n, one) for one in offered if (n := as_number(one)) and n[1] == wanted[1])
        below = [one for number, one in alike if number < wanted]
        above = [one for number, one in alike if number > wanted]
        if below and above:
            choice = f"{below[-1]} or {above[0]}"
            raise Unclear(f"The {words} moves in steps. Would you like {choice}?", name)
    raise NotNegotiable(f"They want {words} {option.replace('_', ' ')}, which is not on offer.")
