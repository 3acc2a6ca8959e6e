"""All that a person is shown. Nothing reaches their page or terminal except through here."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec import Struct

from higgle.operations.conversations.room import Room
from negotiation.people.entries import Author, Proposed, Said
from negotiation.people.table import Table
from negotiation.text.describe import describe_goods, describe_price
from negotiation.view import Offer
from protocol.money import Price, format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, WALK_AWAY, Move
from protocol.terms import Terms

Rows = list[tuple[str, str]]

_MOVES = {OFFER: "Offer", COUNTER: "Offer", HOLD: "Same offer", ACCEPT: "Provisional"}
_ORDERED = ("ordered", "stalled", "paid")
_PROVISIONAL = "Those terms would work for us. There is no deal until the order is placed."
_REPEATED = "Here is our offer again, so that you can answer it."
QUESTIONS = {
    COUNTER: "Send this offer?",
    HOLD: "Stay at these terms?",
    ACCEPT: "Accept these terms?",
    WALK_AWAY: "End this negotiation for good?",
}
_STAGES = {
    "ordered": "The order is placed, and will be paid on its terms.",
    "stalled": "The order was sent, but a fault has held it up. It has not been paid yet.",
    "paid": "The deal is done and paid.",
}


class ChatLine(Struct, frozen=True, omit_defaults=True):
    """A message, or with `move` and `terms` a signed offer.

    Lines sort by `order`, and one that comes again with the same `order` replaces the first.
    """

    order: tuple[int, int]
    author: Author
    text: str = ""
    source: str = ""
    move: str = ""
    terms: Rows = []


class ShownProposal(Struct, frozen=True):
    number: int
    question: str
    terms: Rows
    warning: str


class Transcript(Struct, frozen=True):
    """`lines` has every offer, and the messages that were read. `next` is where to read on from.

    `acceptable` is the price of the other side's offer, while the person can accept it.
    """

    you: str
    them: str
    subject: str
    state: Literal["your_turn", "waiting", "done", "ended"]
    status: str
    human: Literal["", "asked", "here"]
    lines: list[ChatLine]
    next: int
    proposal: ShownProposal | None
    acceptable: str


def transcript_of(room: Room) -> Transcript:
    table, conversation = room.table, room.conversation
    may_accept = conversation.may_accept(table)
    pending = conversation.at(table.step).pending if room.is_persons_turn or may_accept else None
    theirs = table.terms_of(table.agents_side)
    state, status = _status(room)
    return Transcript(
        table.name(table.side),
        table.name(table.agents_side),
        describe_goods(table.opening.list_terms.lines, named=True),
        state,
        status,
        "here" if conversation.operator else "asked" if conversation.control else "",
        _lines(room),
        conversation.length,
        _proposal(room, *pending) if pending else None,
        describe_price(theirs[-1], table.opening.currency) if may_accept else "",
    )


def rows_of(table: Table, terms: Terms) -> Rows:
    opening = table.opening
    options = [(term.name, terms.option(term.name) or "") for term in opening.negotiable]
    return [
        (price_label(terms), format_money(terms.unit_price_minor, opening.currency)),
        *((label(name), option.replace("_", " ")) for name, option in options),
        ("Total", format_money(terms.total_minor, opening.currency)),
    ]


def whole_rows_of(table: Table, terms: Terms, conditions: Sequence[str]) -> Rows:
    """All that a move binds its maker to, with the terms that are not under negotiation."""
    opening = table.opening

    def money(amount_minor: Price) -> str:
        return format_money(amount_minor, opening.currency)

    *moving, total = rows_of(table, terms)
    fixed = [(label(name), option.replace("_", " ")) for name, option in terms.options.items()]
    further = [
        (one.item, f"{one.quantity:,} at {money(one.unit_price_minor)}") for one in terms.lines[1:]
    ]
    details = [
        ("Shipping", money(terms.shipping_minor) if terms.shipping_minor else ""),
        ("Destination", terms.destination),
        ("Promotions", ", ".join(terms.promotions)),
    ]
    return [
        *moving,
        ("Quantity", f"{terms.quantity:,}"),
        *further,
        *(row for row in (*fixed, *details) if row[1] and row not in moving),
        total,
        *(("Condition", one) for one in conditions),
    ]


def price_label(terms: Terms) -> str:
    """People haggle over the first line's price, and the other lines move with it."""
    return f"Unit price of {terms.lines[0].item}" if terms.lines[1:] else "Unit price"


def label(term: str) -> str:
    return term.replace("_", " ").capitalize()


def _lines(room: Room) -> list[ChatLine]:
    table = room.table
    lines = [_greeting(table)]
    # After an acceptance or the last round, code only repeats the same terms to make them firm.
    for step, offer in enumerate(table.offers[: 2 * table.opening.rounds]):
        lines.append(_offer_line(room, step, offer))
        if offer.move is ACCEPT:
            break
    for number, said in room.conversation.numbered():
        if isinstance(said, Said):
            lines.append(ChatLine((2 * said.step, number), said.author, said.text, said.source))
    return sorted(lines, key=lambda line: line.order)


def _greeting(table: Table) -> ChatLine:
    return ChatLine(
        (-1, 0),
        "agent",
        f"Hello. I am an automated agent, negotiating for {table.name(table.agents_side)}. "
        f"The list terms are {table.spell(table.opening.list_terms)}. Answer in your own words. "
        "Nothing binds you until you confirm it. You can ask about the order, or for a human, at "
        "any time.",
    )


def _offer_line(room: Room, step: int, offer: Offer) -> ChatLine:
    table = room.table
    move, rows = _MOVES[offer.move], rows_of(table, offer.terms)
    # An approver, a rival or a guard can still undo an acceptance, until the order is placed.
    if is_ordered := offer.move is ACCEPT and table.stage in _ORDERED:
        move = "Accepted"
    line = partial(ChatLine, (2 * step + 1, 0), move=move, terms=rows)
    if (step % 2 == 0) == (table.side is BUYER):
        return line("person")
    author: Author = "operator" if step in room.conversation.operators_steps else "agent"
    if offer.move is ACCEPT:
        return line(author, "The order is placed." if is_ordered else _PROVISIONAL)
    if step in room.conversation.repeated_steps:
        return line(author, _REPEATED)
    # The rows already give the terms that a template would spell out.
    text = offer.text.partition(" Terms: ")[0]
    return line(author, text + _what_moved(table, step) * (author == "agent"))


def _what_moved(table: Table, step: int) -> str:
    """The words name only the price, so a concession on other terms would read as none."""
    now, before = table.offers[step].terms, table.offers[step - 2].terms if step > 1 else None
    if before is None or now.unit_price_minor != before.unit_price_minor:
        return ""
    moved = [label(name).lower() for name, one in now.options.items() if one != before.option(name)]
    return f" The change is in the {' and '.join(moved)}." if moved else ""


def _proposal(room: Room, number: int, proposed: Proposed) -> ShownProposal:
    table, conditions = room.table, room.conversation.conditions
    rows = whole_rows_of(table, proposed.terms, conditions) if proposed.terms else []
    return ShownProposal(number, QUESTIONS[proposed.move], rows, _warning(table, proposed.move))


def _warning(table: Table, move: Move) -> str:
    if move is WALK_AWAY:
        return "It cannot be reopened."
    if table.side is BUYER:
        return "If these terms are agreed and are your best offer, the order is placed and paid."
    binds = f"If {table.name(BUYER)} takes these terms, you are bound to them."
    is_last = table.is_last_round and move is not ACCEPT
    return binds + " It is your last offer, and once it is sent you cannot accept theirs." * is_last


def _status(room: Room) -> tuple[Literal["your_turn", "waiting", "done", "ended"], str]:
    table = room.table
    if table.stage == "ended":
        return "ended", f"This negotiation has ended without a deal. {room.ending}"
    if table.stage in _STAGES:
        return "waiting" if table.stage == "stalled" else "done", _STAGES[table.stage]
    # That a buyer is content with a last offer is its own business until it orders.
    is_content = table.side is BUYER and table.stage == "agreed"
    if is_content or any(offer.move is ACCEPT for offer in table.offers):
        return "waiting", "The terms are agreed. No order has been placed yet."
    if not room.is_persons_turn:
        new = ", or make a new one" * room.conversation.is_out_for_deadlock
        way_out = f" You can still accept their last offer{new}."
        waiting = f"Waiting for {table.name(table.agents_side)}."
        return "waiting", waiting + way_out * room.conversation.may_accept(table)
    if room.conversation.awaits_ruling:
        return "your_turn", f"Your condition waits for a human at {table.name(table.agents_side)}."
    if table.closing:
        return "your_turn", "That was their last offer. Accept it, or leave."
    return "your_turn", f"Your turn, in round {table.round} of {table.opening.rounds}."
