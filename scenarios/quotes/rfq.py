"""A request for a quote. Whether the desk can price it is for the desk's validator to say."""

from pathlib import Path

from protocol.errors import InputError
from protocol.options import MAX_LINES
from scenarios.document import Node, read_file
from scenarios.problems import printable
from scenarios.quotes.desk import read_desk
from scenarios.quotes.values import BUNDLED, DISCOUNT, EMAIL, filled
from scenarios.reader import FileValue, many
from scenarios.references import FILE
from scenarios.sections import DERIVED, Key, keys_of, mapping, section
from scenarios.values import ITEM, text
from supplier_agents.quote_desk.desk import DeskPolicy
from supplier_agents.quote_desk.quote import QuoteLine, Rfq

EXAMPLE = "container-freight"
MAX_SPECIAL_TERMS = 20

_READERS = {
    "email": EMAIL,
    "commodity": ITEM,
    "lines": many(section(QuoteLine), MAX_LINES, "give at least one line.", filled),
    "special_terms": many(text(1000), MAX_SPECIAL_TERMS, split=filled),
    "discount": DISCOUNT,
    "negotiation": DERIVED,
}
_REQUEST = mapping(keys_of(Rfq, _READERS) | {"desk": Key("desk", FILE)}, required=["email"])


def load_rfq(source: str) -> tuple[Rfq, Path | None]:
    """Read a path or the example's name. Also returns the desk file that it names, if any."""
    path = Path(source)
    if source == EXAMPLE and not path.is_file():
        path = BUNDLED / f"{EXAMPLE}.yaml"
    root = read_file(path)
    if root.key("rates") or root.key("suppliers"):
        raise InputError(
            f"{printable(source)}: this is not a request for a quote, which has the keys "
            "'customer', 'email', 'route', 'commodity' and 'lines'. See `higgle quotes init`."
        )
    given = _REQUEST.load(FileValue(root, folder=path.parent))
    desk = given.pop("desk", None)
    return Rfq(**given), desk


def rfq_of(fields: Node) -> Rfq:
    """A request that was typed elsewhere than in a file."""
    return Rfq(**_REQUEST.load(FileValue(fields)))


def read_correction(file: str, desk: DeskPolicy) -> Rfq:
    """A corrected request. A quote keeps its desk, so the file may not name another."""
    rfq, named = load_rfq(file)
    if named is not None and read_desk(named) != desk:
        raise InputError(
            f"{printable(file)} names {printable(str(named))}, which is not the desk that this "
            "quote began with. To use that desk, reject the quote and run `higgle quote` again. "
            "To keep the quote's own, remove the `desk` line."
        )
    return rfq
