"""A scenario's `exchange_rates`: the US dollars for one unit of each other currency."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from msgspec import structs

from protocol.currencies import USD, currency_of
from scenarios.amounts import AmbiguousNumberError, currency_in, parse_number
from scenarios.problems import quoted
from scenarios.reader import FileValue, Reader, table
from scenarios.values import CURRENCY

_LEAST = Decimal("1E-9")
# By a currency's decimal places, more dollars than any such currency is worth. Rates are often
# quoted the other way up, and 150 for the yen would pay 22,500 times the price without a word.
_MOST = {0: 1, 2: 3, 3: 5, 4: 1000}


def _read_rate(entry: FileValue) -> Decimal:
    try:
        rate = parse_number(entry.text, "a rate in US dollars for one unit, such as 1.0850")
    except AmbiguousNumberError as error:
        rate = error.small  # No currency is worth thousands of dollars.
    if rate < _LEAST:
        raise ValueError(f"give a rate of at least {_LEAST:f}.")
    return rate


def _checked(rates: dict[str, Decimal], entry: FileValue) -> dict[str, Decimal]:
    if len(rates) < len(entry.pairs()):
        raise ValueError("a currency is given twice. Keep one rate for each.")
    if (own := rates.pop(USD, 1)) != 1:
        raise ValueError(
            f"rates are in US dollars, so USD cannot be {quoted(str(own))}. "
            "Give the dollars for one unit of each other currency, as in {EUR: 1.0850}."
        )
    for code, rate in rates.items():
        if rate > _MOST[currency_of(code).places]:
            raise ValueError(
                f"1 {code} is not worth {rate:f} US dollars. If that is the {code} for one "
                f"dollar, write {Decimal(f'{1 / rate:.6g}'):f}."
            )
    return rates


_RATE = Reader(_read_rate, lambda: {"type": ["number", "string"], "examples": [1.085]})
EXCHANGE_RATES = table(CURRENCY, _RATE).then(_checked)


def with_rates(root: FileValue) -> FileValue:
    """The top of a scenario, with the rates that it gives. Raises `InputError` for a bad one."""
    entry = root.at("exchange_rates")
    if not root.node.key("exchange_rates") or entry.node.value is None:
        return root
    return structs.replace(root, rates=EXCHANGE_RATES.load(entry))


def in_own_currency(seller: Reader) -> Reader:
    """A reader of a supplier or its item, whose first list price says what bare amounts are in.

    Otherwise `list_price: £7.90, cost: 6` would be a price in pounds and a cost in dollars.
    """

    def read(entry: FileValue) -> Any:
        if (priced_in := entry.priced_in) is not None:
            owner = entry if entry.node.key("list_price") else entry.at("items", "lines", 0)
            with suppress(ValueError):  # A bad price is reported when it is read.
                priced_in = currency_in(owner.at("list_price").text, priced_in, entry.rates)
        return seller.read(structs.replace(entry, priced_in=priced_in))

    return replace(seller, read=read)
