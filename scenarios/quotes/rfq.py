"""A request for a quote. Whether the desk can price it is for the desk's validator to say."""

from pathlib import Path
from typing import Any

from protocol.errors import InputError
from protocol.options import MAX_LINES
from scenarios.document import read_file
from scenarios.problems import printable
from scenarios.quotes.desk import read_desk
from scenarios.quotes.quantities import MEASURE, UNIT
from scenarios.quotes.values import BUNDLED, DISCOUNT, EMAIL, EXAMPLES, RFQ_FILE, filled
from scenarios.reader import FileValue, Reader, many
from scenarios.references import FILE
from scenarios.sections import DERIVED, Key, keys_of, mapping
from scenarios.values import ITEM, text
from supplier_agents.quote_desk.desk import DeskPolicy
from supplier_agents.quote_desk.matching import QuoteLine
from supplier_agents.quote_desk.quote import Rfq

MAX_SPECIAL_TERMS = 20

_READERS = {
    "email": EMAIL,
    "special_terms": many(text(1000), MAX_SPECIAL_TERMS, split=filled),
    "discount": DISCOUNT,
    "details": DERIVED,
    "negotiation": DERIVED,
}


def open_rfq(source: str) -> FileValue:
    """A path or an example's name. Its keys depend on the desk, so they are read later."""
    path = Path(source)
    if source in EXAMPLES and not path.is_file():
        path = BUNDLED / source / RFQ_FILE
    root = read_file(path)
    if any(map(root.key, ("book", "rates", "suppliers"))):
        raise InputError(
            f"{printable(source)}: this is not a request for a quote, which has the keys "
            "'customer', 'email' and 'lines'. See `higgle quotes init`."
        )
    return FileValue(root, folder=path.parent)


def named_desk(request: FileValue) -> Path | None:
    node = request.node.child("desk")
    return FILE.load(request.at("desk")) if node and node.value is not None else None


def read_rfq(request: FileValue, desk: DeskPolicy) -> Rfq:
    """Each of the desk's `details` is a key of the request."""
    lines = many(_line_reader(desk.words.item), MAX_LINES, "give at least one line.", filled)
    keys = keys_of(Rfq, _READERS | {"lines": lines}) | {"desk": Key("desk", FILE)}
    keys |= {name: Key(name, ITEM, required=True) for name in desk.details}
    given = mapping(keys, required=["email"]).load(request)
    given.pop("desk", None)
    details = {name: given.pop(name) for name in desk.details}
    return Rfq(**given, details=details)


def read_correction(file: str, desk: DeskPolicy) -> Rfq:
    """A corrected request. A quote keeps its desk, so the file may not name another."""
    named = named_desk(request := open_rfq(file))
    if named is not None and read_desk(named) != desk:
        raise InputError(
            f"{printable(file)} names {printable(str(named))}, which is not the desk that this "
            "quote began with. To use that desk, reject the quote and run `higgle quote` again. "
            "To keep the quote's own, remove the `desk` line."
        )
    return read_rfq(request, desk)


def _line_reader(item_word: str) -> Reader:
    """`item` is a key at every desk, whatever its own word."""

    def line(given: dict[str, Any], _: FileValue) -> QuoteLine:
        names = {given.pop(key) for key in dict.fromkeys(("item", item_word)) if key in given}
        if len(names) > 1 or not (names or "part_number" in given):
            raise ValueError(f"name one {item_word}, as in {{{item_word}: NAME, quantity: 10}}.")
        quantity, unit = given.pop("quantity")
        if unit and given.setdefault("unit", unit).holds(unit) != 1:
            raise ValueError("the quantity has another unit than 'unit'. Keep one.")
        return QuoteLine("".join(names), quantity, **given)

    keys = {name: Key(name, ITEM) for name in (item_word, "item", "part_number")}
    keys |= {"quantity": Key("quantity", MEASURE, required=True), "unit": Key("unit", UNIT)}
    return mapping(keys).then(line)
