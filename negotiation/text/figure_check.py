"""Whether the figures in a writer's draft are true to the offers on the table."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from itertools import product

from price_parser.parser import parse_number

from negotiation.text import stance
from negotiation.text.facts import Facts
from negotiation.text.number_words import is_number, stands_as_price
from negotiation.text.outline import FEW_WORDS, Outline, Token, currency_marks, phrase
from negotiation.text.promises import NEGATION, is_affirmed
from negotiation.text.vocabulary import is_english
from protocol.money import Price, minor_per_unit
from protocol.rulebook import ACCEPT, HOLD, WALK_AWAY
from protocol.terms import Terms

# A percentage may compare each side's first offer and its last few.
_RECENT_OFFERS = 3
_MAX_DIGITS = 24
# What comes before the digits of "base64" or "PO-7731".
_LABEL = re.compile(r"(?:[A-Za-z]{3}|[A-Z]{2}-)$")

_STEP_BEFORE = (
    r"by|another|extra|further|gap|difference|sav\w+|discount|reduction|increase|up|down|drop\w*"
    r"|cut|moved?|concession|off|add|added|apart"
)
_STEP_AFTER = (
    r"gap|difference|apart|off|more|less|sav\w+|discount|reduction|increase|closer|away|above"
    r"|below|higher|lower|cheaper|better|between|over|under|short|up|down|drop|cut|move|separat\w+"
)
_MIDDLE = r"middle|half ?way|midpoint|split\w*"
_COMPARING = (
    r"off|discount\w*|reduction|sav\w+|below|above|under|lower\w*|higher|cheaper|less|more than"
    r"|apart|gap|(?:i|we) (?:[a-z]+ ){0,2}(?:raised|increased|reduced|dropped|cut|come|moved)"
)
_NOT_OUR_PRICES = r"costs?|market|inflation|years?|demand|industry|materials?|waste|emissions"
_MONEY_TALK = (
    rf"(?:limit\w*|budget|max\w*|min\w*|ceiling|floor|cost|reservation|pay|{stance.OFFER})"
)
_NUMBERING = (
    r"round|iso|number|no|po|order|since|in|model|size|grade|type|version|step|option|net|top"
)
_FUNCTION_WORDS = (
    r"each|apiece|per|an?|is|was|would|will|works?|sounds|seems|for|and|or|but|as|at|on|in|to|with"
    r"|it|then|if|so|i|we|you|that|total|[.,#]"
)
_MEASURES = (
    r"x|gsm|mm|cm|m|g|mg|ml|l|v|w|st|nd|rd|th|am|pm|anos|ans|jahren?|anni|jaar|dias|jours|tagen?"
    r"|giorni|dagen|[年天日个件]\w*"
)
_WEIGHING = r"weigh\w*|holds?|carry|carries|load|loads|rated"
_UNITS = r"(?:[a-z]+ )?(?:units?|pieces?|pcs|items?|@)|of (?:them|these|the)|unidades|unites|stuck"
_EACH = r"each(?! way)|apiece|(?:per|a) (?:unit|piece|item)"
_IN_ALL = (
    r"in (?:total|all)|total [.,]|altogether|all in|for the (?:lot|(?:whole|entire|full) order)"
)
_ORDERING = (
    r"(?:take|buy|order|purchase|like|want|need|supply|sell|send|ship|deliver|offer|for|do|add)"
)
_OTHER_ORDERS = (
    r"years?|annual\w*|month\w*|quarter\w*|week|stock|sold|last|usually|every|capacity|if"
)


def wrong_figure(outline: Outline, facts: Facts) -> str | None:
    """None, or "currency", "price", "quantity" or "figure"."""
    table = _Table(facts, outline)
    for clause in outline.clauses:
        pointers = {found.start: found for found in clause.find(phrase(stance.THAT_PRICE))}
        for index, token in enumerate(clause.tokens):
            if token.digits:
                if why := table.fault(clause, index):
                    return why
            elif _is_disguised_amount(clause, index):
                return "figure"
            elif index in pointers and table.adopts_theirs(clause, pointers[index]):
                return "price"
    return "price" if table.leaves_theirs_standing() else None


class _Table:
    """The figures that a draft may name. It is asked about them in the draft's order."""

    def __init__(self, facts: Facts, outline: Outline) -> None:
        self._facts, self._per = facts, minor_per_unit(facts.currency)
        stated = [facts.terms] if facts.terms else []
        own = _amounts(stated) or set(facts.amounts_minor)
        self._own = set() if facts.move is WALK_AWAY else own
        self._charges = {one.shipping_minor for one in stated}
        self._counts = {*facts.counts, *(line.quantity for one in stated for line in one.lines)}
        self._states_own = any(self._minor(token) & own for token in outline.tokens if token.digits)
        self._outline = outline
        # Each price that has been named so far, in all its readings.
        self._named: list[set[Price]] = []
        # "100 bags" counts the item "Canvas tote bag".
        nouns = re.findall("[a-z]{3,}", facts.names[0].lower()) if facts.names else []
        self._noun = f"(?:{'|'.join(['@', *(noun.removesuffix('s') for noun in nouns)])})s?"

    @cached_property
    def _known(self) -> set[Price]:
        facts = self._facts
        return _amounts([*facts.ours, *facts.theirs]) | self._own | set(facts.amounts_minor)

    def adopts_theirs(self, clause: Outline, pointer: slice) -> bool:
        """Whether we agree to "that price", and it is not our own that was named last."""
        move = self._facts.move
        if move is ACCEPT or (self._named[-1] & self._own if self._named else self._states_own):
            return False
        is_unchanged = move is HOLD and not self._named and stance.turns_down(self._outline)
        return not is_unchanged and stance.is_proposed(clause, pointer)

    def leaves_theirs_standing(self) -> bool:
        """Whether the only price is the other side's, and nothing turns it down."""
        named = set[Price]().union(*self._named)
        if not self._own or named & self._own or not named & _amounts(self._facts.theirs):
            return False
        return not stance.turns_down(self._outline)

    def fault(self, clause: Outline, index: int) -> str | None:
        token, currency = clause.tokens[index], self._facts.currency
        if token.marks == ("pounds",) and clause.has(_WEIGHING):
            return None
        if any(currency not in currency_marks(currency).get(mark, ()) for mark in token.marks):
            return "currency"
        if clause.precedes(index, "percent|per cent"):
            return None if self._is_fair_percentage(clause, index) else "figure"
        if clause.precedes(index, "cents?|pence"):
            return self._amount_fault(clause, index, _values(token))
        if clause.precedes(index, rf"(?:k|grand) (?:{_FUNCTION_WORDS})"):
            return self._amount_fault(clause, index, {one * 1000 for one in self._minor(token)})
        if not token.marks:
            is_count = bool(_values(token) & self._counts)
            if clause.precedes(index, rf"{_UNITS}|(?:[a-z]+ )?{self._noun}"):
                return None if is_count or not _is_ordered(clause, index) else "quantity"
            if (is_count and not stands_as_price(clause, index)) or not self._is_money(
                clause, index
            ):
                return None
        return self._amount_fault(clause, index, self._minor(token))

    def _minor(self, token: Token) -> set[Price]:
        return {value * self._per for value in _values(token)}

    def _is_money(self, clause: Outline, index: int) -> bool:
        """Whether a figure with no currency is an amount, unlike that in "for 30 years"."""
        token, following = clause.tokens[index : index + 2]
        if _LABEL.search(clause.draft, max(token.start - 4, 0), token.start):
            return False
        if clause.precedes(index, _MEASURES) or clause.follows(index, _NUMBERING):
            return False
        if is_english(following.text) and not clause.precedes(index, _FUNCTION_WORDS):
            return False
        if following.digits or stands_as_price(clause, index):
            return True
        amounts = self._minor(token)
        is_likely = any(one <= 2 * value <= 4 * one for one in self._known for value in amounts)
        return is_likely or clause.follows(
            index, rf"{_MONEY_TALK}(?: is| of| was| not| about){{0,3}}"
        )

    def _amount_fault(self, clause: Outline, index: int, amounts: set[Price]) -> str | None:
        is_proposed = stance.is_proposed(clause, slice(index, index + 1))
        if self._is_derived(clause, index, amounts, is_proposed):
            return None
        if amounts & self._own:
            if not amounts & self._charges:
                self._named.append(amounts)
            return "price" if self._is_misapplied(clause, index, amounts) else None
        if is_proposed:
            return "price"
        sentence, place = self._outline.sentence_of(clause.tokens[index])
        if stance.is_their_guess(sentence, place):
            return None
        if not amounts & self._known:
            return "figure"
        if not stance.is_baseline(clause, index):
            self._named.append(amounts)
        was_ours = bool(amounts & _amounts(self._facts.ours))
        if stance.is_stated(sentence, place) or (
            stance.is_called_ours(clause, index) and not was_ours
        ):
            return "price"
        # With no word either way, as in another language, our own price must stand beside it.
        return None if stance.is_recalled(clause) or self._states_own else "price"

    def _is_misapplied(self, clause: Outline, index: int, amounts: set[Price]) -> bool:
        """Whether our price is disowned, or the unit price and the total are confused."""
        if (terms := self._facts.terms) is None:
            return False
        if stance.is_disowned(clause, index) and not amounts & _amounts(self._facts.theirs):
            return True
        is_total = bool(amounts & {terms.goods_minor, terms.total_minor})
        if is_total == bool(amounts & set(terms.prices)):
            return False
        return clause.precedes(index, rf"{_EACH}|(?:per|a) {self._noun}" if is_total else _IN_ALL)

    def _is_derived(
        self, clause: Outline, index: int, amounts: set[Price], is_proposed: bool
    ) -> bool:
        """Whether it is given as the gap or the middle between two known amounts, and is that."""
        if clause.has(_MIDDLE) and not is_proposed:
            return any(2 * amount - one in self._known for amount in amounts for one in self._known)
        is_step = clause.precedes(index, rf"{FEW_WORDS}(?:{_STEP_AFTER})") or clause.follows(
            index, "up|down" if is_proposed else rf"(?:{_STEP_BEFORE})(?: (?!to )[a-z]+){{0,3}}"
        )
        return is_step and any(
            one + amount in self._known for amount in amounts for one in self._known
        )

    def _is_fair_percentage(self, clause: Outline, index: int) -> bool:
        """One that compares prices must be true, to within a point."""
        facts = self._facts
        if not clause.has(_COMPARING) or clause.has(_NOT_OUR_PRICES) or facts.terms is None:
            return True
        if not is_affirmed(clause, slice(index, index + 1)):
            return True
        sides = (facts.ours, facts.theirs)
        offers = [one for side in sides for one in (*side[:1], *side[-_RECENT_OFFERS:])]
        pairs = list(product([*offers, facts.terms], repeat=2))
        if clause.has("off|discount|saving") and not clause.has("you (?:are|want)|your|would be"):
            pairs = [
                (one, facts.terms) for one in offers if one.total_minor > facts.terms.total_minor
            ]
        changes = [(one.goods_minor, two.goods_minor) for one, two in pairs]
        changes += [(one.total_minor, two.total_minor) for one, two in pairs]
        return any(
            abs(abs(Decimal(old - new)) * 100 - value * old) < old
            for old, new in changes
            for value in _values(clause.tokens[index])
        )


def _amounts(offers: Iterable[Terms]) -> set[Price]:
    amounts: set[Price] = set()
    for terms in offers:
        amounts.update(terms.prices, (terms.goods_minor, terms.total_minor, terms.shipping_minor))
        amounts.update(line.unit_price_minor * line.quantity for line in terms.lines)
        if len(terms.lines) == 1:
            amounts.add(round(Decimal(terms.total_minor) / terms.quantity))
    return amounts - {0}


def _values(figure: Token) -> set[Price]:
    """Each way to read it, since "7.000" is seven in English and seven thousand in German."""
    digits = figure.digits[:_MAX_DIGITS]
    values = (parse_number(digits), parse_number(digits, "."))
    return {value for value in values if value is not None}


def _is_ordered(clause: Outline, index: int) -> bool:
    """Whether a quantity is presented as this order's."""
    if clause.has(NEGATION, _OTHER_ORDERS) or clause.is_question:
        return False
    has_price = any(token.marks for token in clause.tokens)
    return has_price or clause.follows(index, rf"{_ORDERING}(?: [a-z]+)?")


def _is_disguised_amount(clause: Outline, index: int) -> bool:
    """A number with no plain reading, such as "LXXXVIII" or "ODg=", where an amount would be."""
    token, typed = clause.tokens[index], clause.typed(index)
    if is_english(token.text) or not token.text.isalpha():
        return False
    if clause.draft.startswith("=", token.end) or re.search("[二三四五六七八九][十百千]", typed):
        return True
    is_amount = stands_as_price(clause, index) or phrase(_MONEY_TALK).search(
        clause.before(index, 4)
    )
    return bool(is_amount) and len(typed) > 1 and is_number(token.text)
