"""What one of a row's units costs after discount, tax and deposit, in the right currency."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from math import floor
from unicodedata import normalize

from protocol.currencies import SYMBOLS
from protocol.exchange import NoRateError, convert_price, describe_rate
from protocol.money import FINEST, Price, price_of
from scenarios.amounts import (
    DecimalMark,
    currency_in,
    currency_named,
    names_currency,
    parse_number,
    parse_price,
)
from scenarios.price_list.cells import NO_CHARGE, is_blank, is_usable, status_key
from scenarios.price_list.headings import OWN_PRICE, Column
from scenarios.price_list.screening import Entry, is_nothing
from scenarios.price_list.table import Question, Table, doubt
from scenarios.price_list.units import split_per
from scenarios.problems import quoted

_CURRENCY_NOTE = re.compile(r"(?:\bin|currency\W*|prices?\W+)\s*([A-Z]{3}\b|[€£]|euros?\b)", re.I)
_CODES = {"euro": "EUR", "us dollar": "USD", "sterling": "GBP", "pound sterling": "GBP"}
_TAX_IN = re.compile(r"(tax |vat )?(inc|incl|included|inclusive|including|gross)( tax| vat)?")
_TAX_OUT = re.compile(r"(ex|exc|excl|excluded|exclusive|excluding|extra|plus|net)( tax| vat)?")
_TAX_FREE = re.compile(r"exempt|zero( rated)?|z|n|no|false|nil|non taxable|tax free")
_HIGHEST_TAX_RATE = 30
# A price keeps this many digits, in whole minor units if it can, when a percentage changes it.
_LEAST_DIGITS = 100


def finest(amount: Fraction) -> Price:
    return price_of(floor(amount * FINEST + Fraction(1, 2)), FINEST)


def is_near(one: Fraction | Price, other: Fraction | Price) -> bool:
    """Whether two prices differ by no more than rounding would make them."""
    return abs(Fraction(one) - Fraction(other)) <= min(Fraction(other) / 50, Fraction(1))


class Pricer:
    """Reads the amounts of one table."""

    def __init__(self, table: Table, currency: str, rates: Mapping[str, Decimal]) -> None:
        self._table, self._layout = table, table.layout
        self._currency, self._rates = currency, rates
        noted = (one[1] for note in table.notes for one in _CURRENCY_NOTE.finditer(note[:300]))
        signs = (one.sign for one in self._layout.all("price", "tier"))
        self._sign = table.source.currency or next(
            filter(None, signs), next(filter(names_currency, noted), "")
        )
        self._parse = cache(self._parse_amount)
        self._bare_numbers = cache(self._find_bare_numbers)

    def amount(self, entry: Entry, column: Column) -> Price:
        """The cell's amount, in minor units of the scenario's currency."""
        coded = next(iter(entry.filled("currency")), None)
        code = entry.cell(coded).strip()
        if (code := _CODES.get(code.casefold().removesuffix("s"), code)) and not self._is_code(
            code
        ):
            raise Question(f"{quoted(code)} is not a currency. Write its code, such as EUR.")
        if not code and column.role != "price":
            price = normalize("NFKC", split_per(entry.cells[entry.prices[0].at])[0])
            code = re.sub(r"(?<=\d)[eE][-+]?\d|[\d.,' *^]", "", price)
        return entry.read(column, partial(self._parse, code, column.sign, column.title))

    def is_in_own_currency(self, column: Column) -> bool:
        sign = column.sign
        return currency_named(sign, self._currency, sign, self._rates) == self._currency

    def charge(self, entry: Entry, column: Column) -> Price:
        """An amount for which a word such as `free` may stand."""
        cell = entry.cells[column.at].strip()
        return 0 if is_nothing(cell) or NO_CHARGE.fullmatch(cell) else self.amount(entry, column)

    def payable(self, entry: Entry, column: Column) -> tuple[Price, bool | None]:
        """The price with all that the row adds or takes off, and whether that includes tax."""
        listed = self.amount(entry, column)
        if column.has_tax is None and not self._adjusts(entry):
            return listed, None
        price = self._discounted(entry, column, Fraction(listed))
        price, has_tax = self._taxed(entry, column, price)
        for extra in entry.filled("surcharge"):
            if added := self.charge(entry, extra):
                self._table.report.remark(f"{quoted(extra.title)} is added to each unit's price.")
                price += Fraction(added)
        if price != listed and isinstance(listed, int) and price >= _LEAST_DIGITS:
            return floor(price + Fraction(1, 2)), has_tax
        return finest(price), has_tax

    def _is_code(self, code: str) -> bool:
        try:
            return bool(currency_named(code, self._currency, code, self._rates))
        except ValueError:
            return names_currency(code)

    def _adjusts(self, entry: Entry) -> bool:
        kinds = (
            f"{kind}{how}" for kind in ("discount", "tax") for how in ("", "_percent", "_amount")
        )
        return self._table.source.tax is not None or bool(
            entry.filled(*kinds, "tax_included", "surcharge")
        )

    def _parse_amount(
        self, code: str, headed: str, title: str, cell: str, mark: DecimalMark | None
    ) -> Price:
        text = split_per(cell)[0].strip().rstrip("*^†")
        currency = self._currency
        # Each sign is read in the light of the one before, so that $ under CAD is Canada's.
        for sign in (self._sign, code, headed):
            currency = currency_named(sign, currency, sign, self._rates)
        shown = currency_in(text, currency, self._rates)
        if code and not headed and shown != currency:
            raise ValueError(f"{quoted(cell)} is not in {currency}, as its row says. Correct one.")
        amount = parse_price(text, shown, mark)
        try:
            converted = convert_price(amount, shown, self._currency, self._rates)
        except NoRateError as error:
            cause = (
                f"column {quoted(title)}: {quoted(cell)} is not in {self._currency}, and {error}"
            )
            raise Question(cause, str(error)) from error
        if shown != self._currency:
            rated = [one for one in (shown, self._currency) if one in self._rates and one != "USD"]
            rates = " and ".join(describe_rate(one, self._rates[one]) for one in rated)
            self._table.report.remark(f"Amounts in {shown} are converted at {rates}.")
        return converted

    def _discounted(self, entry: Entry, column: Column, price: Fraction) -> Fraction:
        for discount in entry.filled("discount", "discount_percent", "discount_amount"):
            cell = entry.cells[discount.at]
            if is_nothing(cell) or status_key(cell) in ("net", "no"):
                continue
            others = [one for one in entry.prices if one.role == "price" and one is not column]
            is_own = column.rank == OWN_PRICE and column.role == "price"
            if is_own and any(one.rank > OWN_PRICE for one in others):
                continue
            if is_own and not discount.is_named:
                cause = f"{quoted(column.title)} may have this discount in it already."
                raise doubt(discount, cause, "discount_percent", "discount_amount")
            part = self._part(entry, discount, price)
            higher = [Fraction(self.amount(entry, one)) for one in others]
            if any(is_near(one - part(one), price) for one in higher if one > price):
                continue
            if part(price) >= price:
                raise doubt(discount, f"{quoted(cell)} leaves nothing of the price.")
            self._table.report.remark(f"{quoted(discount.title)} is taken off the price.")
            price -= part(price)
        return price

    def _tax_cells(self, entry: Entry, has_tax: bool | None) -> tuple[bool | None, Column | None]:
        """Whether the price has all its tax in it, and the column with what to add if not."""
        rated = None
        for tax in entry.filled("tax_included", "tax", "tax_percent", "tax_amount"):
            word = status_key(cell := entry.cells[tax.at])
            if tax.role == "tax_included" and is_usable(word) is not None:
                has_tax = is_usable(word)
            elif _TAX_IN.fullmatch(re.sub(r" ?\d+ ?", "", word)):
                has_tax = True
            elif _TAX_OUT.fullmatch(word):
                has_tax = False
            elif _TAX_FREE.fullmatch(word) or is_nothing(cell):
                return True, None
            elif cell.strip().lstrip(SYMBOLS)[:1].isdigit():
                rated = rated or tax
            elif self._table.source.tax is None and not has_tax:
                raise doubt(tax, f"{quoted(cell)} gives no rate. Add it, as in tax: 20%.")
        return has_tax, rated

    def _taxed(self, entry: Entry, column: Column, price: Fraction) -> tuple[Fraction, bool | None]:
        has_tax, rated = self._tax_cells(entry, column.has_tax)
        if has_tax:
            return price, True
        if rated:
            title = quoted(rated.title)
            self._table.report.remark(
                f"{title} is added to the price. If you reclaim it, add ignore: [{title}]."
            )
            return price + self._part(entry, rated, price)(price), True
        if (rate := self._table.source.tax) is not None:
            return price * (1 + Fraction(rate)), True
        return price, has_tax

    def _part(
        self, entry: Entry, column: Column, price: Fraction
    ) -> Callable[[Fraction], Fraction]:
        """A discount or a tax, as a function of the price. A bare number could be either kind."""
        kind, cell = column.role.partition("_")[0], entry.cells[column.at].strip()
        said = f"{column.role} {'' if column.is_named else column.text}"
        if "%" not in cell and ("amount" in said or column.sign or re.search(r"[^\d.,\s-]", cell)):
            amount = Fraction(self.amount(entry, column))
            # In a row with a quantity, it is as likely to be for all of them.
            if entry.filled("quantity") and not column.is_named:
                raise doubt(column, f"{quoted(cell)} may be for one unit or all.", f"{kind}_amount")
            return lambda _: amount
        number = entry.read(column, _percentage)
        if "%" not in cell:
            bare = self._bare_numbers(column.at)
            is_percent = "percent" in said or "rate" in said
            if max(bare, default=0) < 1 and (column.is_named or (kind == "tax" and is_percent)):
                number *= 100
            elif max(bare, default=0) < 1 or not (
                is_percent or self._are_rates(entry, column, bare, price)
            ):
                cause = f"{quoted(cell)} could be a percentage or an amount."
                raise doubt(column, cause, f"{kind}_percent", f"{kind}_amount")
        return lambda whole: whole * number / 100

    def _are_rates(
        self, entry: Entry, column: Column, bare: list[Fraction], price: Fraction
    ) -> bool:
        """Taxes that are all round and low, or a discount too great to be an amount."""
        if column.role == "discount":
            return self.amount(entry, column) >= price
        return all((2 * one).denominator == 1 and one <= _HIGHEST_TAX_RATE for one in bare) and (
            not re.search(r"[.,]\d\d", entry.cells[column.at])
            or self.amount(entry, column) > price / 3
        )

    def _find_bare_numbers(self, at: int) -> list[Fraction]:
        cells = [one for one in self._table.values[at] if not is_blank(one)]
        return [
            _percentage(one, self._table.mark_of(one) or ".")
            for one in cells
            if re.fullmatch(r"-?\d{1,9}([.,]\d{1,9})?", one.strip())
        ]


def _percentage(cell: str, mark: DecimalMark | None) -> Fraction:
    return Fraction(parse_number(cell.strip(" -%"), "a percentage", mark))
