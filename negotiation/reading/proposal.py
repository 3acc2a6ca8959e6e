"""What a message proposes, as it is gathered: at most one value for each term."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from negotiation.reading import extras, price
from negotiation.reading.choice import Amount, chosen
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.names import Names, ask_for, spoken
from negotiation.reading.numerals import Numeral
from negotiation.reading.reading import Context, Unclear
from protocol.options import MAX_DAYS, PAYMENT_TERMS, as_number, write_number
from protocol.terms import PREPAID

# What a percentage is called when nothing at all is known about the deal.
UNNAMED_RATE = "rate"

_LONGER = re.compile(r"(?:more|longer|later|extra|sooner|earlier|less)\b")


class Proposal:
    """Reading goes on past a `question`, so that what is clear is kept.

    `extra` is a question that matters only if the message makes, or follows, a move, and `doubt`
    one that matters only if it names no price. `asked` is the term that the writer was last asked
    about, and `topic` the rates that were last named. `is_short` says that there is one clause.
    """

    def __init__(
        self, context: Context, quantity: int | None, is_all_in: bool, is_short: bool
    ) -> None:
        self.context, self.names = context, Names(context)
        self.quantity, self.is_all_in, self.is_short = quantity, is_all_in, is_short
        self.price_minor: int | None = None
        self.amounts: list[Amount] = []
        self.terms: dict[str, str] = {}
        self.outside: list[str] = []
        self.refuses = self.hints = self.is_correcting = False
        self.doubt: str | None = None
        self.question: str | None = None
        self.extra: str | None = None
        self.asked = next(iter(context.draft.unsettled), None) if context.draft else None
        self.topic = [name for name in self.names.rates if name == self.asked]
        self.halfway: list[str] | None = None
        self.contested: list[Decimal | None] = []
        self.unnamed: list[Numeral] = []
        self._unsettled: list[str] = []

    @property
    def partial(self) -> Draft:
        # The price comes first, since its question is the one that is asked.
        unsettled = dict.fromkeys([PRICE] * bool(self.extra) + self._unsettled)
        return Draft(
            None if PRICE in unsettled else self.price_minor,
            {name: option for name, option in self.terms.items() if name not in unsettled},
            tuple(unsettled),
            tuple(_rate(one.value) for one in self.unnamed if one.value and self.names.rates),
        )

    @contextmanager
    def noting_questions(self, about: str | None = None) -> Iterator[None]:
        try:
            yield
        except Unclear as unclear:
            self.question = self.question or str(unclear)
            self._unsettled += filter(None, [unclear.about or about])

    def note_extra(self) -> None:
        self.extra = self.extra or extras.ALL_IN

    def set_option(self, name: str, option: str) -> None:
        if self.terms.get(name, option) != option and not self.is_correcting:
            raise Unclear(
                f"You name more than one choice of {spoken(name)}. Which do you propose?", name
            )
        self.terms[name] = option

    def set_rates(self, names: list[str], figure: Numeral) -> None:
        if figure.value is None or figure.value > 100 or figure.before.endswith("-"):
            raise ask_for(names[0])
        for name in names:
            self.set_option(name, _rate(figure.value))

    def set_days(self, name: str, figure: Numeral) -> None:
        value = figure.value
        is_vague = (
            figure.working_days or _LONGER.match(figure.after) or figure.before.endswith("extra")
        )
        if value is None or value != int(value) or value > MAX_DAYS or is_vague:
            raise Unclear("How many calendar days is that?", name)
        self.set_option(name, f"{'net_' if name == PAYMENT_TERMS else ''}{int(value)}")

    def set_payment(self, figure: Numeral) -> None:
        if figure.value is None:
            self.set_option(PAYMENT_TERMS, PREPAID)
        else:
            self.set_days(PAYMENT_TERMS, figure)

    def finish(self, said: str) -> None:
        """Settle what depends on the whole message."""
        with self.noting_questions():
            self.price_minor = chosen(self.amounts, said, self.context)
        with self.noting_questions():
            self._name_the_rest()
        if self.halfway is not None:
            with self.noting_questions():
                self._meet_halfway(self.halfway)

    def _name_the_rest(self) -> None:
        """A rate with no name is the only one, or the one whose present figure was turned down."""
        rates, theirs = self.names.rates, self.context.theirs
        if len(rates) > 1 and theirs:
            disputed = {write_number(value, "%") for value in self.contested if value}
            rates = [name for name in rates if theirs.option(name) in disputed]
        elif not rates and not self.context.knows_the_deal:
            rates = [UNNAMED_RATE]
        if self.unnamed and len(rates) != 1:
            raise self.names.ask_which() if self.names.rates else Unclear(extras.ALL_IN, PRICE)
        while self.unnamed:
            self.set_rates(rates, self.unnamed.pop(0))

    def _meet_halfway(self, named: list[str]) -> None:
        """A figure given alongside says what the writer takes halfway to be."""
        mine, theirs = self.context.positions
        if not named and (self.price_minor or self.question):
            return
        middle_minor = price.halfway(self.context)
        if mine is None or theirs is None or mine == theirs or middle_minor is None:
            raise Unclear("Halfway between which figures? Please give the one that you propose.")
        if not named:
            self.price_minor = middle_minor
        for name in named or self.names.rates:
            ends = [as_number(terms.option(name) or "") for terms in (mine, theirs)]
            if name not in self.terms and ends[0] and ends[1]:
                middle, own = (ends[0][0] + ends[1][0]) / 2, ends[0][0]
                numbers = [n[0] for n in map(as_number, self.names.options[name]) if n]
                nearest = min(numbers, key=lambda n: (abs(n - middle), abs(n - own)))
                self.terms[name] = write_number(nearest, "%")


def _rate(value: Decimal) -> str:
    return write_number(round(min(value, Decimal(1000)), 6), "%")
