"""A message's clauses, gathered into at most one value for each term."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from negotiation.reading import extras, price
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.figures import Clause, Figure, Unit
from negotiation.reading.intents import NEGATION, WHY
from negotiation.reading.names import Names, ask_for, spoken
from negotiation.reading.patterns import phrases
from negotiation.reading.reading import Context, Unclear
from negotiation.reading.stance import Attitude, could_be_a_price, is_a_range, stances
from protocol.options import DELIVERY_DAYS, MAX_DAYS, PAYMENT_TERMS, as_number, write_number
from protocol.terms import PREPAID

# What a percentage is called when nothing at all is known about the deal.
UNNAMED_RATE = "rate"
MAX_FIGURES = 200

_HALFWAY = phrases("half.?way; split(?:ting)? (?:the difference|it); (?:in|down) the middle")
_CORRECTION = phrases("(?:i|we) meant?; make that; scratch that; correction; actually; typo")
_SOME_MOVEMENT = phrases(r"""
    (?:down|up|move|budge|lower|higher|cheaper)(?: by)? (?:a (?:bit|little|touch|tad)|slightly|some)
    (?:low|mid|high|upper).(?:\w+ties|\d+s)
    a (?:bit|little|touch) (?:less|more|lower|higher|off); (?:a|some)(?: small)? discount
""")
_STRIKING_OUT = re.compile(r"(?:please |can you |let us )?(?:no|drop|remove|waive|lower) (?!way)")
_EVERY_RATE = phrases(r"across the board; (?:on|for) (?:all|each|every\w*|both); all (?:3|rates)")
_RATE = phrases("rates?")
_PAYING = phrases(r"pay\w*; paid; credit; terms; invoice; net")
_DELIVERING = phrases(r"deliver\w*; ship\w*; lead.?time; arriv\w+; dispatch\w*; turnaround")
_LONGER = re.compile(r"(?:more|longer|later|extra|sooner|earlier|less)\b")
_ORDERING = phrases(r"take; order\w*; buy; purchase; commit; for; minimum; moq; at; make it; do")
_OUTSIDE = {
    "exclusivity": phrases("exclusiv(?:e|ity); sole supplier"),
    "a longer contract": phrases(r"(?:\d\d?|multi).year (?:contract|deal|commitment|agreement)"),
    "consignment": phrases("on consignment; sale or return"),
}


class Proposal:
    """Reads on past a `question`, so that what is clear is kept.

    `extra` is a question that matters only if the message makes, or follows, a move.
    """

    def __init__(self, clauses: list[Clause], context: Context) -> None:
        if sum(len(clause.figures) for clause in clauses) > MAX_FIGURES:
            raise Unclear("That message has a great many figures. Could you send just your terms?")
        self.price_minor: int | None = None
        self.terms: dict[str, str] = {}
        self.outside: list[str] = []
        self.refuses = False
        self.hints = False
        self.doubt: str | None = None
        self.question: str | None = None
        self.extra: str | None = None
        self._unsettled: list[str] = []
        self._draft = context.draft or Draft()
        self._asked = next(iter(self._draft.unsettled), None)
        self._is_all_in = extras.is_all_in(clauses)
        self._context, self._names = context, Names(context)
        self._quantity = context.quantity or _quantity_in(clauses)
        self._topic = [name for name in self._names.rates if name == self._asked]
        self._halfway: list[str] | None = None
        self._contested: list[Decimal | None] = []
        self._unnamed: list[Figure] = []
        self._is_correcting = False
        for clause in clauses:
            self._add(clause)
        with self._noting_questions():
            self._name_the_rest()
        if self._halfway is not None:
            with self._noting_questions():
                self._meet_halfway(self._halfway)

    @property
    def partial(self) -> Draft:
        # The price comes first, since its question is the one that is asked.
        unsettled = dict.fromkeys([PRICE] * bool(self.extra) + self._unsettled)
        return Draft(
            None if PRICE in unsettled else self.price_minor,
            {name: option for name, option in self.terms.items() if name not in unsettled},
            tuple(unsettled),
            tuple(_rate(one.value) for one in self._unnamed if one.value and self._names.rates),
        )

    @contextmanager
    def _noting_questions(self, about: str | None = None) -> Iterator[None]:
        try:
            yield
        except Unclear as unclear:
            self.question = self.question or str(unclear)
            self._unsettled += filter(None, [unclear.about or about])

    def _add(self, clause: Clause) -> None:
        if extras.splits_the_payment(clause):
            self.extra = extras.PART_PAYMENT
            if any(could_be_a_price(one) or one.unit is Unit.PAYMENT for one in clause.figures[:1]):
                self.question = self.question or self.extra
            return
        is_added = any(not self._names.rates_in(one) for one in extras.additions(clause))
        if is_added or extras.adds_a_charge(clause):
            self.extra = self.extra or extras.question_about(clause)
        with self._noting_questions():
            self._add_words(clause)
        with self._noting_questions():
            self._add_figures(clause)

    def _note_extra(self) -> None:
        self.extra = self.extra or extras.ALL_IN

    def _add_words(self, clause: Clause) -> None:
        text = clause.text
        self._is_correcting = self._is_correcting or bool(_CORRECTION.search(text))
        named = self._names.rates_in(text)
        if named or self._names.is_vague(text):
            self._topic = named
        if named and not clause.figures and _STRIKING_OUT.match(text):
            raise ask_for(named[0])
        is_refusal = bool(NEGATION.search(re.sub(r"why (?:do )?not|not (?:we|you)", "", text)))
        if _HALFWAY.search(text):
            self.refuses |= is_refusal
            self._halfway = self._halfway if is_refusal else named
        if not is_refusal and not WHY.search(text):
            self.hints |= bool(_SOME_MOVEMENT.search(text))
            self.outside += [name for name, cue in _OUTSIDE.items() if cue.search(text)]
            for name, option in self._names.worded_choices(text):
                self._set(name, option)

    def _add_figures(self, clause: Clause) -> None:
        found = stances(clause)
        if is_a_range(clause, found):
            is_rate = any(figure.unit is Unit.PERCENT for figure in clause.figures)
            about = next(iter(self._topic), None) if is_rate else PRICE
            raise Unclear("That is more than one figure. Which one do you propose?", about)
        for number, stance in enumerate(found):
            figure = clause.figures[number]
            if extras.is_a_minimum(figure):
                is_met = figure.value and figure.value <= (self._context.quantity or 0)
                if figure.unit is Unit.MONEY or not is_met:
                    self._note_extra()
                continue
            if stance in (Attitude.PROPOSED, Attitude.UNSURE):
                with self._noting_questions(PRICE if could_be_a_price(figure) else None):
                    self._place(clause, number, stance)
                continue
            if stance is Attitude.WEIGHED and figure.unit in (Unit.BARE, Unit.MONEY, Unit.PERCENT):
                self.doubt = "Is that a figure that you propose, or one that you turn down?"
            is_charge = extras.prices_a_charge(clause) and not self._is_all_in
            is_charge |= extras.is_a_share(figure, clause)
            if is_charge and stance is not Attitude.REFUSED and extras.is_an_amount(figure):
                self._note_extra()
            self.refuses |= stance is Attitude.REFUSED and (
                figure.unit is not Unit.BARE or could_be_a_price(figure)
            )
            if figure.unit is Unit.PERCENT:
                self._contested.append(figure.value)

    def _place(self, clause: Clause, number: int, stance: Attitude) -> None:
        figure = clause.figures[number]
        around = f"{figure.before} {figure.after}"
        is_priced = figure.unit is Unit.MONEY or re.search(r"price|\b(?:per|each)\b", around)
        value = figure.value or Decimal(0)
        numbers = [value, value / 30] if figure.unit is Unit.DAYS else [value]
        is_short = len(around.split()) <= 2 and figure.unit is Unit.BARE and not is_priced
        if is_short and self._takes_as_the_answer(figure):
            return
        if figure.unit is Unit.PAYMENT:
            self._place_payment(figure)
        elif figure.unit in (Unit.BARE, Unit.DAYS) and (
            choice := self._names.numbered_choice(around, numbers)
        ):
            self._set(*choice)
        elif figure.unit is Unit.DAYS:
            self._place_days(figure)
        elif figure.unit is Unit.COUNT:
            self._place_count(value, around)
        elif figure.unit is Unit.PERCENT or (
            not is_priced and value < 20 and self._names.rates_in(around)
        ):
            self._place_percentage(clause, number, stance)
        elif could_be_a_price(figure) or (figure.unit is Unit.BARE and price.direction(figure)):
            self._place_amount(clause, number, stance)
        elif re.match(r"each|apiece|per unit", figure.after):
            self.doubt = price.WHICH_PRICE
            self._note_extra()
        elif extras.is_an_amount(figure) and value != self._quantity:
            self._note_extra()

    def _takes_as_the_answer(self, figure: Figure) -> bool:
        """A bare number is in the unit of the term that was asked about."""
        if self._asked in (DELIVERY_DAYS, PAYMENT_TERMS):
            self._set_days(self._asked, figure)
        elif self._asked in self._topic and (figure.value or 0) < 20:
            self._set_rates(self._topic, figure)
        else:
            return False
        return True

    def _place_payment(self, figure: Figure) -> None:
        if figure.value is None:
            self._set(PAYMENT_TERMS, PREPAID)
        else:
            self._set_days(PAYMENT_TERMS, figure)

    def _place_count(self, count: Decimal, around: str) -> None:
        if self._quantity not in (None, count) and _ORDERING.search(around):
            self.outside.append(f"a quantity of {count:,f}")

    def _place_days(self, figure: Figure) -> None:
        nearest_first = (" ".join(figure.after.split()[:2]), figure.before, figure.after)
        for words in nearest_first:
            if _DELIVERING.search(words):
                return self._set_days(DELIVERY_DAYS, figure)
            if _PAYING.search(words):
                return self._set_days(PAYMENT_TERMS, figure)
        if self._asked in (DELIVERY_DAYS, PAYMENT_TERMS):
            self._set_days(self._asked, figure)
        return None

    def _set_days(self, name: str, figure: Figure) -> None:
        value = figure.value
        is_vague = (
            figure.working_days or _LONGER.match(figure.after) or figure.before.endswith("extra")
        )
        if value is None or value != int(value) or value > MAX_DAYS or is_vague:
            raise Unclear("How many calendar days is that?", name)
        self._set(name, f"{'net_' if name == PAYMENT_TERMS else ''}{int(value)}")

    def _place_amount(self, clause: Clause, number: int, stance: Attitude) -> None:
        figure = clause.figures[number]
        if number and figure.before in ("off", "off of", "discount on"):
            return
        is_quantity = figure.unit is Unit.BARE and figure.value == self._quantity
        if is_quantity and figure.before.endswith(("for", "all")):
            return
        if price.direction(figure):
            self._move_price(clause, number)
        elif stance is Attitude.PROPOSED:
            self._set_price(price.stated_price(figure, self._context, self._quantity))
        elif extras.is_an_amount(figure):
            self._note_extra()
            if figure.value and price.is_plausible(figure.value * 100, self._context):
                self.doubt = price.WHICH_PRICE

    def _move_price(self, clause: Clause, number: int) -> None:
        base = None
        for following in clause.figures[number + 1 : number + 2]:
            if following.before in ("off", "off of", "discount on") and could_be_a_price(following):
                base = price.stated_price(following, self._context, self._quantity)
        moved = price.moved_price(clause.figures[number], self._context, base)
        if moved is None:
            self._note_extra()
            self.doubt = price.WHICH_PRICE
        else:
            self._set_price(moved)

    def _place_percentage(self, clause: Clause, number: int, stance: Attitude) -> None:
        figure, rates_in = clause.figures[number], self._names.rates_in
        if figure.value == 100 and clause.figures[-1].unit is Unit.PAYMENT:
            return  # "100% up front"
        # "Digital 2% markdown 3%" and "2% digital 3% markdown" differ only in what comes first.
        first = next(one for one in clause.figures if one.unit is figure.unit)
        sides = (figure.before, figure.after)
        near, far = sides if rates_in(first.before) else sides[::-1]
        names = rates_in(near) or rates_in(far)
        is_step = price.direction(figure) or figure.before.endswith("by")
        if is_step and names:
            raise ask_for(names[0])
        if is_step:
            with self._noting_questions(PRICE):
                self._move_price(clause, number)
        elif not names and extras.prices_a_charge(clause):
            self._note_extra()
        elif not names and self._names.rates and _EVERY_RATE.search(clause.text):
            self._set_rates(self._names.rates, figure)
        elif names or (self._topic and stance is Attitude.PROPOSED):
            self._set_rates(names or self._topic, figure)
        elif (
            stance is Attitude.PROPOSED
            or self._names.is_vague(clause.text)
            or _RATE.search(clause.text)
        ):
            self._unnamed.append(figure)
        else:
            self._note_extra()

    def _name_the_rest(self) -> None:
        """A rate with no name is the only one, or the one whose present figure was turned down."""
        rates, theirs = self._names.rates, self._context.theirs
        if len(rates) > 1 and theirs:
            disputed = {write_number(value, "%") for value in self._contested if value}
            rates = [name for name in rates if theirs.option(name) in disputed]
        elif not rates and not self._context.knows_the_deal:
            rates = [UNNAMED_RATE]
        if self._unnamed and len(rates) != 1:
            raise self._names.ask_which() if self._names.rates else Unclear(extras.ALL_IN, PRICE)
        while self._unnamed:
            self._set_rates(rates, self._unnamed.pop(0))

    def _meet_halfway(self, named: list[str]) -> None:
        """A figure given alongside says what the writer takes halfway to be."""
        mine, theirs = self._context.mine or self._context.list_terms, self._context.theirs
        if not named and self.price_minor is not None:
            return
        if mine is None or theirs is None or mine == theirs:
            raise Unclear("Halfway between which figures? Please give the one that you propose.")
        if not named:
            self.price_minor = int(mine.unit_price_minor + theirs.unit_price_minor) // 2
        for name in named or self._names.rates:
            ends = [as_number(terms.option(name) or "") for terms in (mine, theirs)]
            if name not in self.terms and ends[0] and ends[1]:
                middle, own = (ends[0][0] + ends[1][0]) / 2, ends[0][0]
                numbers = [n[0] for n in map(as_number, self._names.options[name]) if n]
                nearest = min(numbers, key=lambda n: (abs(n - middle), abs(n - own)))
                self.terms[name] = write_number(nearest, "%")

    def _set_rates(self, names: list[str], figure: Figure) -> None:
        if figure.value is None or figure.value > 100 or figure.before.endswith("-"):
            raise ask_for(names[0])
        for name in names:
            self._set(name, _rate(figure.value))

    def _set_price(self, price_minor: int) -> None:
        if self.price_minor not in (None, price_minor) and not self._is_correcting:
            raise Unclear(price.WHICH_PRICE, PRICE)
        self.price_minor = price_minor

    def _set(self, name: str, option: str) -> None:
        if self.terms.get(name, option) != option and not self._is_correcting:
            raise Unclear(
                f"You name more than one choice of {spoken(name)}. Which do you propose?", name
            )
        self.terms[name] = option


def _quantity_in(clauses: list[Clause]) -> int | None:
    """The message's own quantity, as in "$8,500 for 100 units" or "$5,000 for 200"."""
    counts = {
        int(figure.value)
        for clause in clauses
        for number, figure in enumerate(clause.figures)
        if figure.value
        and (
            figure.unit is Unit.COUNT
            or (number and figure.unit is Unit.BARE and figure.before in ("for", "for all"))
        )
    }
    return (counts.pop() or None) if len(counts) == 1 else None


def _rate(value: Decimal) -> str:
    return write_number(round(min(value, Decimal(1000)), 6), "%")
