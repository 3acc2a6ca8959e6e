"""Whether a message's figures fit the move that was read from it, and which are quantities."""

import re

from negotiation.reading import extras, price
from negotiation.reading.numerals import PRICES, Clause, Numeral, Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.reading import Context, Intent, Reading
from negotiation.reading.stance import PUT_FORWARD, Attitude, stances
from protocol.options import PAYMENT_TERMS, as_number
from protocol.rulebook import Side
from protocol.terms import PREPAID

_STOCK = phrases("in stock; left; available; on hand")
_HAVING = phrases(r"(?:have|got|ship|supply|deliver|send|produce|spare)(?: only| just)?$")
_ORDERING = phrases(r"you(?: \w+){0,2} (?:take|order|buy|purchase|commit to)(?: at least| all)?$")
_PER_UNIT = re.compile(r"each|ea\b|apiece|per\b|/|an? ")
# "Would you take 96?" asks a price, where "if you take 96" may count the goods.
_ASKS_A_PRICE = phrases(r"(?:would|will|could|can) you(?: \w+){0,2} take$")
_NEAR = 0.1


class Fit:
    """The terms that a reading would put on the table, for figures to be held against."""

    def __init__(self, reading: Reading, context: Context) -> None:
        self._context, self._is_unclear = context, bool(reading.question)
        self.price_minor = reading.unit_price_minor or reading.partial.unit_price_minor
        self.named = reading.terms | reading.partial.terms
        standing = context.theirs if reading.intent is Intent.ACCEPT else context.mine
        standing = standing or context.list_terms
        self.ships_free = not (standing and standing.shipping_minor)
        drafted = context.draft.terms if context.draft else {}
        options = (standing.options if standing else {}) | drafted | self.named
        self._prepaid = options.get(PAYMENT_TERMS) == PREPAID
        numbers = (as_number(option.removeprefix("net_")) for option in options.values())
        self._counts = {number[0] for number in numbers if number and not number[1]}

    def misfits(self, clause: Clause) -> bool:
        """Whether it names a quantity or a time that the move does not have, or refuses one."""
        for figure, stance in zip(clause.figures, stances(clause, self._context.side), strict=True):
            is_refused = stance is Attitude.REFUSED
            if self.is_a_quantity(figure):
                fits = not is_refused and self._is_the_order(figure)
            elif figure.unit in (Unit.DAYS, Unit.PAYMENT):
                fits = self._is_unclear or self._is_a_term(figure) != is_refused
                fits |= "answer" in figure.before
            elif is_refused and figure.unit is Unit.BARE and figure.value == self._context.quantity:
                theirs = self._context.theirs
                fits = theirs is not None and theirs.unit_price_minor == figure.minor(
                    self._context.counted_in
                )
            elif self._is_passed_over(figure, stance):
                fits = self.is_read(figure) or self._is_on_the_table(figure)
            else:
                continue
            if not fits:
                return True
        return False

    def _is_a_term(self, figure: Numeral) -> bool:
        if figure.value is None:
            return self._prepaid
        return figure.value in self._counts or figure.value / 30 in self._counts

    def _is_passed_over(self, figure: Numeral, stance: Attitude) -> bool:
        if stance not in PUT_FORWARD or figure.unit not in PRICES or price.direction(figure):
            return False
        if f"{figure.value}%" in self.named.values() or figure.value in self._counts:
            return False
        return stance is not Attitude.PROPOSED or price.is_stray(figure, self._context)

    def _is_on_the_table(self, figure: Numeral) -> bool:
        """Whether it is a price that either side has named, or the order's total at one."""
        prices = (*self._context.prices_minor, self.price_minor or 0)
        minor = figure.minor(self._context.counted_in)
        return minor in prices or minor / (self._context.quantity or 1) in prices

    def is_read(self, figure: Numeral) -> bool:
        if figure.unit in PRICES and not self.is_a_quantity(figure):
            return self._is_unclear or self.is_the_price(figure)
        return True

    def is_the_price(self, figure: Numeral) -> bool:
        return figure.unit in PRICES and figure.minor(self._context.counted_in) == self.price_minor

    def is_in_play(self, figure: Numeral) -> bool:
        return self.is_the_price(figure) and self.is_like_a_price(figure)

    def is_like_a_price(self, figure: Numeral) -> bool:
        """Whether it is too near the prices on the table to be taken for a quantity."""
        known = list(map(float, self._context.prices_minor))
        if figure.unit is not Unit.BARE or not known:
            return self.is_the_price(figure)
        return (
            min(known) * (1 - _NEAR)
            <= figure.minor(self._context.counted_in)
            <= max(known) * (1 + _NEAR)
        )

    def is_a_quantity(self, figure: Numeral) -> bool:
        if figure.unit is not Unit.BARE or _PER_UNIT.match(figure.after):
            return figure.unit is Unit.COUNT
        if _ASKS_A_PRICE.search(figure.before) and self.is_in_play(figure):
            return False
        is_ordered = self._context.side is not Side.BUYER and _ORDERING.search(figure.before)
        is_held = self._context.side is not Side.BUYER and _HAVING.search(figure.before)
        is_for = figure.before in ("for", "for all", "on", "x") and figure.follows_a_figure
        is_named = _STOCK.match(figure.after) or extras.is_a_minimum(figure)
        return bool(is_ordered or is_held or is_for or is_named)

    def _is_the_order(self, figure: Numeral) -> bool:
        """Whether this quantity leaves the order as it is."""
        quantity, value = self._context.quantity, figure.value or 0
        if extras.is_a_minimum(figure):
            return value <= (quantity or 0)
        if _STOCK.match(figure.after):
            return quantity is not None and value >= quantity
        return value == quantity or (quantity is None and not _ORDERING.search(figure.before))

    def is_short(self, figure: Numeral) -> bool:
        """Whether it asks for another quantity than the order's, beyond doubt."""
        is_ordered = _ORDERING.search(figure.before) and not self.is_in_play(figure)
        is_named = _STOCK.match(figure.after) or is_ordered
        is_known = self._context.quantity is not None and self.is_a_quantity(figure)
        return bool(is_known and is_named and not self._is_the_order(figure))
