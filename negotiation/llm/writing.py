"""What a model is told in order to word a move. It comes from a `Writer`, which has no secret."""

from collections.abc import Callable, Iterator

from negotiation.text.describe import describe_options, describe_price
from negotiation.text.guards import quote
from negotiation.text.writer import Writer
from protocol.acts import Act
from protocol.money import format_money
from protocol.rulebook import BUYER

# Older messages are left out, so that a call's cost does not grow with the negotiation.
_MESSAGES_SHOWN = 6
_LINES_SHOWN = 10


def writers_facts(writer: Writer, fence: Callable[[str], str]) -> dict[str, str]:
    messages = [_message(act, writer, fence) for act in writer.acts[-_MESSAGES_SHOWN:]]
    return {
        "manner": writer.voice.manner,
        "order": "\n".join(f"- {fact}" for fact in _order(writer)),
        "conversation": "\n".join(messages) or "Nothing has been said yet.",
    }


def _order(writer: Writer) -> Iterator[str]:
    opening = writer.opening
    listed, currency = opening.list_terms, opening.currency
    for line in listed.lines[:_LINES_SHOWN]:
        price = format_money(line.unit_price_minor, currency)
        yield f"{line.quantity:,} of {quote(line.item)}, listed at {price} each"
    if more := len(listed.lines[_LINES_SHOWN:]):
        yield f"and {more:,} more lines"
    if not listed.shipping_option:
        charge = f"{format_money(listed.shipping_minor, currency)} more for the order"
        yield f"shipping is {charge if listed.shipping_minor else 'included'}"
    is_open = {term.name for term in opening.negotiable}
    if fixed := {name: one for name, one in listed.options.items() if name not in is_open}:
        yield f"fixed terms: {quote(describe_options(fixed))}"
    named = {"to": listed.destination, "by": listed.need_by, "as order": listed.po_number}
    yield from (f"to be delivered {how} {quote(one)}" for how, one in named.items() if one)


def _message(act: Act, writer: Writer, fence: Callable[[str], str]) -> str:
    price = f" at {describe_price(act.terms, writer.opening.currency)}" if act.terms else ""
    if act.sender is writer.side:
        # Quoted too, since an earlier draft may have echoed them.
        return f"You ({act.move}{price}): {quote(act.text)}"
    who = "The buyer" if act.sender is BUYER else "The supplier"
    return f"{who} ({act.move}{price}): {fence(act.text)}"
