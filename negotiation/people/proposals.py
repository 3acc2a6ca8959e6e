"""From a reading, which names only some terms, to the whole move that a person can confirm."""

from msgspec.structs import replace

from negotiation.people.table import Table
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.names import Names, spoken
from negotiation.reading.reading import Context, Intent, Unclear
from protocol.money import MAX_AMOUNT_MINOR
from protocol.options import as_number
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, SUPPLIER, WALK_AWAY, Move, Side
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
    return move_of(terms, table, table.side)


def accepts(intent: Intent, draft: Draft, table: Table) -> bool:
    """Whether it comes to an acceptance, as an offer of the other side's own terms does."""
    try:
        return propose(intent, draft, table)[0] is ACCEPT
    except (Unclear, NotNegotiable):
        return False


def move_of(terms: Terms, table: Table, side: Side) -> tuple[Move, Terms]:
    """What the rules make of an offer. At or past the other side's price, it accepts theirs."""
    theirs = table.terms_of(SUPPLIER if side is BUYER else BUYER)
    if theirs and theirs[-1].at_price(terms.unit_price_minor) == terms:
        gap = terms.unit_price_minor - theirs[-1].unit_price_minor
        if gap >= 0 if side is BUYER else gap <= 0:
            return ACCEPT, theirs[-1]
    return HOLD if terms == table.last(side) else COUNTER, terms


def on_offer(draft: Draft, table: Table) -> Draft:
    """The draft, less the options that this negotiation does not have."""
    terms = dict(draft.terms)
    for name, option in draft.terms.items():
        try:
            _check_option(table, name, option)
        except NotNegotiable:
            del terms[name]
        except Unclear:
            continue
    return replace(draft, terms=terms)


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
