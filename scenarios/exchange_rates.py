"""A scenario's `exchange_rates`: the US dollars for one unit of each other currency."""

from decimal import Decimal

from protocol.currencies import USD, currency_of
from scenarios.amounts import AmbiguousNumberError, parse_number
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
