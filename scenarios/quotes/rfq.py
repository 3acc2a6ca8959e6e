"""A request for a quote. Whether the desk can price it is for the desk's validator to say."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from protocol.options import MAX_LINES
from scenarios.form_base import Form
from scenarios.problems import printable
from scenarios.quotes.values import BUNDLED, ONE_OR_MORE, Discount, Email, read_root, some
from scenarios.references import find_file
from scenarios.validation import validate_as
from scenarios.values import Item, Name, Reference, count, text

EXAMPLE = "container-freight"
MAX_SPECIAL_TERMS = 20


class LineForm(Form):
    container: Name
    quantity: Annotated[int, count(0, MAX_QUANTITY)]


class RfqForm(Form):
    customer: Name
    email: Email
    route: Name
    commodity: Item
    lines: Annotated[
        list[LineForm], Field(max_length=MAX_LINES), ONE_OR_MORE, AfterValidator(some("line"))
    ]
    payment_terms: Name | None = None
    special_terms: Annotated[
        list[Annotated[str, text(1000)]], Field(max_length=MAX_SPECIAL_TERMS), ONE_OR_MORE
    ] = Field(default_factory=list)
    discount: Discount | None = None
    desk: Reference | None = None


def load_rfq(source: str) -> tuple[RfqForm, Path | None]:
    """Read a path or the example's name. Also returns the desk file that it names, if any."""
    path = Path(source)
    if source == EXAMPLE and not path.is_file():
        path = BUNDLED / f"{EXAMPLE}.yaml"
    root = read_root(path)
    if root.key("rates") or root.key("suppliers"):
        raise InputError(
            f"{printable(source)}: this is not a request for a quote, which has the keys "
            "'customer', 'email', 'route', 'commodity' and 'lines'. See `higgle quotes init`."
        )
    form = validate_as(RfqForm, root)
    return form, None if form.desk is None else find_file(form.desk, root.at("desk"), path.parent)
