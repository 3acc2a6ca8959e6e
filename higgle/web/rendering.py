"""Templates, and how they spell money, times and causes."""

from collections.abc import Iterable
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from higgle.operations.approvals import goods_of, page_of, suppliers_of
from higgle.store.result import describe, money
from negotiation.text.describe import describe_goods, describe_price
from protocol.a2cn import timestamp
from protocol.currencies import USD, coin_of
from protocol.exchange import describe_rate
from protocol.money import format_money, to_decimal, to_total
from protocol.terms import Line
from protocol.text import clean
from settlement.approvals import status_at
from settlement.deal import Deal


def render_page(template: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


def _moment(seconds: int) -> Markup:
    """The script respells it in the reader's own time zone."""
    text = datetime.fromtimestamp(seconds, UTC).strftime("%d %b %Y, %H:%M UTC")
    return Markup('<time datetime="{}">{}</time>').format(timestamp(seconds), text)


def describe_day(seconds: int) -> str:
    """In UTC, as the filters and the export have it."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%d %b %Y")


def _duration(seconds: int) -> str:
    """Rounded down, since it may tell how long is left."""
    for unit, length, least in (("days", 86400, 4), ("hours", 3600, 2), ("minutes", 60, 2)):
        if seconds >= least * length:
            return f"{seconds // length} {unit}"
    return "under 2 minutes"


def _in_order(deal: Deal, items: Iterable[str] | None) -> list[tuple[Line, Line]]:
    """Each line with the same at its list price, in the order in which the buyer wrote them."""
    places = {item: place for place, item in enumerate(items or ())}
    pairs = zip(deal.terms.lines, deal.opening.list_terms.lines, strict=True)
    return sorted(pairs, key=lambda pair: places.get(pair[0].item, 0))


def _sentence(text: str) -> Markup:
    """One of higgle's own, in which a command stands between backticks."""
    pieces = clean(text, len(text)).split("`")
    if not len(pieces) % 2:
        return escape("`".join(pieces))
    marked = [
        Markup("<code>{}</code>").format(one) if n % 2 else one for n, one in enumerate(pieces)
    ]
    return Markup().join(marked)


def _visible(value: object) -> object:
    """Escaping stops markup. This stops a name from reversing or hiding the figures beside it."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return clean(value, len(value))
    return value


_TEMPLATES = Environment(
    loader=PackageLoader("higgle.web"),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    minor=format_money,
    money=money,
    rounded=to_total,
    in_order=_in_order,
    price=describe_price,
    goods=describe_goods,
    approved_goods=goods_of,
    suppliers=suppliers_of,
    page=page_of,
    status_at=status_at,
    usdc=lambda cents: f"{to_decimal(cents, USD):,} USDC",
    coin=coin_of,
    at_rate=describe_rate,
    grouped="{:,}".format,
    moment=_moment,
    day=describe_day,
    duration=_duration,
    words=describe,
    sentence=_sentence,
)
