"""Answers to plain questions about an order. They come from public facts, and echo no words."""

from collections.abc import Iterator
from datetime import date

from msgspec import Struct

from negotiation.text.describe import describe, describe_goods
from negotiation.text.topics import Asked, may_ask, topics_in, words_of
from protocol.money import Price, format_money, to_decimal
from protocol.rulebook import BUYER, OFFER_LIFETIME_SECONDS, Side
from protocol.terms import PREPAID, Negotiable, Opening, Terms
from protocol.text import clean

_MOST_NAMED = 5


def answer(
    words: str, opening: Opening, terms: Terms | None, side: Side, round: int | None = None
) -> list[str]:
    """One sentence for each question in `words` that the public facts answer.

    `side` speaks, and `terms` are its current offer. With `round` it can say how many are left.
    """
    found = answered(words, opening, terms, side, round)
    return list(dict.fromkeys(sentence for _, sentence in found))


def answered(
    words: str, opening: Opening, terms: Terms | None, side: Side, round: int | None = None
) -> Iterator[tuple[Asked, str]]:
    """Each such question, with its answer."""
    if may_ask(words):
        answers = _Answers(opening, terms, side, round)
        for asked in topics_in(words, answers.known_words()):
            if sentence := getattr(answers, asked.topic)():
                yield asked, sentence


class _Answers(Struct, frozen=True):
    """A method for each topic of topics.toml. An empty answer means that the facts have none."""

    opening: Opening
    offered: Terms | None
    side: Side
    round: int | None

    @property
    def terms(self) -> Terms:
        return self.offered or self.opening.list_terms

    @property
    def whose(self) -> str:
        return "our offer" if self.offered else "the list terms"

    def known_words(self) -> set[str]:
        """The item's name and our own figures, which a question may repeat and propose nothing."""
        terms, currency = self.terms, self.opening.currency
        amounts = (terms.unit_price_minor, terms.total_minor)
        figures = " ".join(f"{to_decimal(amount, currency):f}" for amount in amounts)
        names = [word for word in words_of(self.opening.item) if word.isalpha()]
        return {*words_of(f"{figures} {terms.quantity}"), *names, *(f"{one}s" for one in names)}

    def bot(self) -> str:
        ours = self.opening.buyer if self.side is BUYER else self.opening.supplier
        return f"I am an automated agent, negotiating for {_name(ours.name)}."

    def private(self) -> str:
        return "I am sorry, but I do not discuss budgets, limits, costs or anyone else's prices."

    def parties(self) -> str:
        buyer, supplier = _name(self.opening.buyer.name), _name(self.opening.supplier.name)
        if self.side is BUYER:
            return f"I speak for {buyer}, which is buying from {supplier}."
        return f"I speak for {supplier}, which is selling to {buyer}."

    def currency(self) -> str:
        return f"All prices are in {self.opening.currency}."

    def po_number(self) -> str:
        number = _name(self.terms.po_number)
        return f"The PO number is {number}." if number else "These terms carry no PO number."

    def validity(self) -> str:
        return (
            f"An offer stands for {OFFER_LIFETIME_SECONDS // 60} minutes, and after that it has "
            "to be confirmed again before an order is placed."
        )

    def rounds(self) -> str:
        rounds = self.opening.rounds
        if self.round is None:
            return f"We have up to {_count(rounds, 'round')} in all."
        left = _count(rounds - self.round, "more round") if self.round < rounds else "none"
        return f"This is round {self.round} of {rounds}, with {left} after it."

    def shipping(self) -> str:
        buyer = "we pay" if self.side is BUYER else "you pay"
        if charge := self.terms.shipping_minor:
            return (
                f"On {self.whose}, {buyer} {self._money(charge)} for shipping, on top of the goods."
            )
        return f"On {self.whose}, {buyer} nothing extra for shipping: the price includes it."

    def payment_method(self) -> str:
        whose = "your" if self.side is BUYER else "our"
        return f"Payment is electronic, to {whose} account on record, on {self._payment()} terms."

    def payment_terms(self) -> str:
        when = ", so it is made when the order is placed" * (self.terms.payment_terms == PREPAID)
        return f"On {self.whose}, payment is {self._payment()}{when}."

    def destination(self) -> str:
        place = _name(self.terms.destination)
        return place and f"Delivery is to {place}."

    def delivery(self) -> str:
        sentence = f"On {self.whose}, delivery is within {_count(self.terms.delivery_days, 'day')}"
        try:
            day = date.fromisoformat(self.terms.need_by)
        except ValueError:
            return f"{sentence}."
        return f"{sentence}, and the order is needed by {day.day} {day:%B %Y}."

    def unit_or_total(self) -> str:
        return f"Prices are per unit, and on {self.whose} that is {self._priced(self.terms)}."

    def total(self) -> str:
        return f"On {self.whose} the order comes to {self._total(self.terms)}."

    def quantity(self) -> str:
        lines = self.terms.lines
        goods = [clean(describe_goods([line]), 120) for line in lines[:_MOST_NAMED]]
        return f"The order is for {_listed(goods, len(lines), 'more line')}."

    item = quantity

    def list_price(self) -> str:
        return f"The list price is {self._priced(self.opening.list_terms)}."

    def open_terms(self) -> str:
        negotiable = self.opening.negotiable
        if not negotiable:
            return "Only the price is open to negotiation."
        named = ["the price", *map(_options, negotiable[:_MOST_NAMED])]
        return f"We can negotiate {_listed(named, len(negotiable) + 1, 'more term')}."

    def offer(self) -> str:
        if self.offered is None:
            return "We have made no offer yet."
        others = describe(self.offered, (term.name for term in self.opening.negotiable))
        return f"Our offer is {self._priced(self.offered)}{others and ', with '}{others}."

    def _payment(self) -> str:
        return _name(self.terms.payment_terms).replace("_", " ")

    def _priced(self, terms: Terms) -> str:
        if terms.lines[1:]:
            return f"{self._total(terms)} for the {len(terms.lines):,} lines"
        each = self._money(terms.unit_price_minor)
        return f"{each} each, or {self._total(terms)} for {terms.quantity:,}"

    def _total(self, terms: Terms) -> str:
        return self._money(terms.total_minor) + " with shipping" * bool(terms.shipping_minor)

    def _money(self, amount_minor: Price) -> str:
        return format_money(amount_minor, self.opening.currency)


def _options(term: Negotiable) -> str:
    options = term.options
    if len(options) > _MOST_NAMED:
        choice = f"{len(options):,} options, from {options[0]} to {options[-1]}"
    else:
        choice = " or ".join(options)
    return f"{term.name} ({choice})".replace("_", " ")


def _listed(named: list[str], in_all: int, further: str) -> str:
    *first, last = named + [_count(in_all - len(named), further)] * (in_all > len(named))
    return f"{', '.join(first)} and {last}" if first else last


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _name(name: str) -> str:
    """A peer may have chosen it."""
    return clean(name, 100)
