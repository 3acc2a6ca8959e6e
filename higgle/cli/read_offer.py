"""`higgle read-offer`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.output import say_fields, say_json
from protocol.errors import InputError

if TYPE_CHECKING:
    from negotiation.reading.reading import Context, Reading


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def read_offer(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - to read stdin.")],
    side: Annotated[str, _option("SIDE", "Who wrote it: supplier or buyer.")] = "supplier",
    quantity: Annotated[str | None, _option("N", "The units in the order.")] = None,
    currency: Annotated[str | None, _option("CODE", "The deal's currency.")] = None,
    writer_price: Annotated[str | None, _option("PRICE", "The writer's last unit price.")] = None,
    other_price: Annotated[str | None, _option("PRICE", "The other side's last price.")] = None,
    list_price: Annotated[str | None, _option("PRICE", "The listed unit price.")] = None,
    rate: Annotated[
        list[str] | None, _option("NAME", "A percentage under negotiation. Repeat for each.")
    ] = None,
    model: Annotated[str | None, _option("NAME", "Read with this model, not with code.")] = None,
    json: options.Json = False,
) -> None:
    """Show the terms that a person's message proposes, or the question that it leaves."""
    from negotiation.reading.coded import read
    from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS

    if text == "-":
        text = typer.get_text_stream("stdin", errors="replace").read(MAX_MESSAGE_CHARACTERS + 1)
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"The message is over {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it.")
    prices = {"--writer-price": writer_price, "--other-price": other_price}
    context = context_from(
        side, quantity, currency, prices | {"--list-price": list_price}, rate or []
    )
    _show(
        read(text, context) if model is None else _ask(model, text, context),
        context.counted_in,
        json,
    )


def context_from(
    side: str,
    quantity: str | None,
    currency: str | None,
    prices: dict[str, str | None],
    rates: list[str],
) -> "Context":
    from negotiation.reading.reading import Context
    from protocol.currencies import is_currency
    from protocol.money import MAX_QUANTITY
    from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, option_form
    from protocol.rulebook import Side
    from protocol.terms import Line, Negotiable, Terms
    from scenarios.amounts import parse_amount, parse_count

    if side.lower() not in list(Side):
        raise InputError("--side: write supplier or buyer.")
    if currency and not is_currency(currency := currency.upper()):
        raise InputError("--currency: write an ISO 4217 code, such as EUR or JPY.")
    flag = "--quantity"
    try:
        count = None if quantity is None else parse_count(quantity, 1, MAX_QUANTITY)
        offers = []
        for flag in prices:
            typed = prices[flag]
            minor = None if typed is None else parse_amount(typed, currency or "USD")
            offers.append(None if minor is None else Terms((Line("", count or 1, minor),)))
        flag = "--rate"
        negotiable = [Negotiable(option_form(name), ("0%", "100%")) for name in rates]
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from error
    if negotiable or any(offers):
        negotiable += [Negotiable(PAYMENT_TERMS, ()), Negotiable(DELIVERY_DAYS, ())]
    return Context(
        side=Side(side.lower()),
        currency=currency,
        quantity=count,
        mine=offers[0],
        theirs=offers[1],
        list_terms=offers[2],
        negotiable=tuple(negotiable),
    )


def _ask(model: str, text: str, context: "Context") -> "Reading":
    import asyncio

    from negotiation.llm.client import ModelClient
    from negotiation.llm.settings import read_settings
    from negotiation.reading.model import read_with_model

    settings, model_client = read_settings({"model": model}), ModelClient()
    model_client.check(settings)
    return asyncio.run(read_with_model(text, context, settings, model_client))


def _show(reading: "Reading", currency: str, json: bool) -> None:
    from msgspec.structs import asdict

    from negotiation.reading.reading import MOVES
    from protocol.money import to_decimal

    fields = asdict(reading)
    fields.pop("partial", None)  # Only a conversation can use it.
    minor = fields.pop("unit_price_minor")
    unit_price = None if minor is None else str(to_decimal(minor, currency))
    if json:
        # A program that knows only `outside` must not take the move for all that was said.
        doubts = reading.remarks if reading.intent in MOVES else ()
        return say_json({"unit_price": unit_price, **fields, "outside": reading.outside + doubts})
    rows = [
        ("intent", "unclear" if reading.question else reading.intent),
        ("unit price", unit_price),
        *reading.terms.items(),
        ("question", reading.question),
        *(("outside the deal", request) for request in reading.outside),
        *(("may be a condition", remark) for remark in reading.remarks),
        *(("constraint", constraint) for constraint in reading.constraints),
        ("urgent", "yes" if reading.urgent else None),
        ("mood", reading.mood),
    ]
    return say_fields((label.replace("_", " "), value) for label, value in rows if value)
