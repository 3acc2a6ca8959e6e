"""What a message says beside its move, which no term of the deal holds.

Every clause must be accounted for: as a figure that was read, or as small talk. One that is not is
a *condition* if it has the marks of one, and otherwise a *remark*, which its writer is asked about.
So the marks decide only whether a question comes first, and never whether words are dropped.
"""

import re
from decimal import Decimal

from msgspec.structs import replace

from negotiation.reading import extras, small_talk
from negotiation.reading.figures import Clause, Figure, Unit, clauses_of, masked
from negotiation.reading.human import asks_for_a_human
from negotiation.reading.intents import WHY
from negotiation.reading.names import Names
from negotiation.reading.patterns import either, phrases, within
from negotiation.reading.reading import MOVES, Context, Intent, Reading
from negotiation.reading.stance import Stance, stances
from negotiation.reading.wording import plain, sentences_of
from protocol.options import PAYMENT_TERMS, as_number
from protocol.rulebook import Side

_PROVISO = either("""
    only (?:if|when|for|on|with); provided; providing; (?:as|so) long as; subject to; unless
    on (?:the )?condition; conditional; contingent; assuming; in (?:return|exchange)
""")
_DUTY = either(r"""
    arrang\w+; organi[sz]\w+; collect\w*; pick\w*; pay\w*; cover\w*; handl\w+; haul\w*; book; sort
    provide; supply; commit; guarantee; must(?! be (?:jok|kid)); sign; (?:will )?(?:have|need) to
""")
_MARKED = phrases(rf"""
    {_PROVISO}
    (?<!can )(?<!could )(?<!would )(?<!will )(?<!do )you(?: will| would| to)? {_DUTY}(?! #| do)
    [a-d] grade; grade [a-d]; (?<!# )seconds
    refurb\w*; second hand; as is; moq; (?:no|non) (?:returns?|refund\w*)
    min(?:imum)? (?:order|quantity|purchase|#); # min(?:imum)?
""")
_CONDITIONAL = phrases(
    f"{_PROVISO}; if; when(?:ever)?(?! can| do); once; until; till; except; pending; depend[a-z]*"
)
_MARKED_BESIDE_A_MOVE = phrases(rf"""
    {_CONDITIONAL.pattern}; (?:i|we){within(2)}(?:need|require|expect|insist)(?! to| #| at least #);
    valid; expires?
    in stock; deposit; only$
""")
# A "but" after a price takes something back, unless it only says how firm the price is.
_RESERVATION = re.compile(
    r"(?:but|however|though)\b(?!.*\b(?:low\w*|high\w*|best|final|afford|deal|more|price|offer)\b)"
)
_QUESTION = re.compile(r"(?:what|where|which|who|how)\b(?! about| if| does)")
_OPENS_WITH_A_FIGURE = re.compile(r"\W?\d")
_STOCK = phrases("in stock; left; available; on hand")
_HAVING = phrases(r"(?:have|got|ship|supply|deliver|send|produce|spare)(?: only| just)?$")
_ORDERING = phrases(r"you(?: \w+){0,2} (?:take|order|buy|purchase|commit to)(?: at least| all)?$")
_PER_UNIT = re.compile(r"each|ea\b|apiece|per\b|/|an? ")
# Words that restrict an offer together, though each is harmless alone.
_RESTRICTS = phrases(r"""
    (?:not|only|just) (?:for|on|in|with|these|those|this|one|now); as (?:\w+ )?(?:is|are); not the
    for (?:one|both(?! of us)|now); not (?:\w+ )?(?:firm|final|confirmed|sure); with nothing
    # of (?:them|these|those); on (?:them|these|those)
    (?:they|these|those|one) (?:\w+ )?(?:are|is|have|do|were)(?! (?:all )?(?:yours|#|at #))
    (?:prices?|it) (?:may|might|will) ok$
""")
_CHARGES_THE_READER = re.compile(
    r"(?:^|\b(?:and|but|so|then) )you (?!"
    + either(r"""
        (?:have )?(?:have|got)(?: yourself)? a deal; know; see; win; said; \w+ed; are (?:on|right)$
        (?:must be|are) (?:joking|kidding); (?:will )?(?:have to|can) do better
    """)
    + ")"
)
_TOKEN = re.compile(r"[^\W_]+|#|[^\w\s!-/:-@\[-`{-~\u2010-\u2027]")
# Faces and thumbs. Any other picture may be saying something.
_EMOJI = re.compile("[\U0001f600-\U0001f64f\U0001f44c\U0001f44d\U0001f91d\ufe0f]")


def accounted(reading: Reading, words: str, context: Context) -> Reading:
    """The reading, with the sentences of `words` that it leaves out as `outside` or `remarks`."""
    ledger, conditions, remarks = _Accounts(reading, context), [], []
    is_move = reading.intent in MOVES or bool(reading.question) or context.draft is not None
    is_move = is_move or bool(_OPENS_WITH_A_FIGURE.match(words))
    for sentence in sentences_of(words):
        said = plain(small_talk.without_a_name(sentence))
        clauses = [one for one in clauses_of(said) if not _asks(one, said, reading)]
        left = [one for one in clauses if not ledger.explains(one)]
        if any(ledger.is_a_condition(one, is_move, clauses[0]) for one in left):
            conditions.append(sentence)
        elif left:
            remarks.append(sentence)
    if reading.question in extras.QUESTIONS and not conditions and not remarks:
        # It has a figure that could not be placed, whatever its words.
        remarks = sentences_of(words)
    if reading.intent is Intent.LEAVE:
        return replace(reading, remarks=(*conditions, *remarks))
    outside = tuple(dict.fromkeys((*reading.outside, *conditions)))
    return replace(reading, outside=outside, remarks=tuple(dict.fromkeys(remarks)))


def _asks(clause: Clause, sentence: str, reading: Reading) -> bool:
    """Whether it only asks for a person or for a fact, in a message that makes no move."""
    if reading.intent in MOVES or reading.question or _MARKED.search(_tokens(clause)):
        return False
    is_question = sentence.endswith("?") and _QUESTION.match(clause.text)
    return bool(is_question or WHY.search(clause.text)) or asks_for_a_human(clause.text)


def _tokens(clause: Clause) -> str:
    return " ".join(_TOKEN.findall(_EMOJI.sub("", masked(clause))))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.split(r"[\s_,()/-]+", text.lower()) if word}


class _Accounts:
    """What one reading explains of its message."""

    def __init__(self, reading: Reading, context: Context) -> None:
        self._context, self._names = context, Names(context)
        self._price_minor = reading.unit_price_minor or reading.partial.unit_price_minor
        self._is_unclear = bool(reading.question)
        named = reading.terms | reading.partial.terms
        standing = context.theirs if reading.intent is Intent.ACCEPT else context.mine
        standing = standing or context.list_terms
        drafted = context.draft.terms if context.draft else {}
        options = (standing.options if standing else {}) | drafted | named
        self._prepaid = options.get(PAYMENT_TERMS) == "prepaid"
        numbers = (as_number(option.removeprefix("net_")) for option in options.values())
        self._counts = {number[0] for number in numbers if number and not number[1]}
        self._harmless = [
            *([] if standing and standing.shipping_minor else [small_talk.ALL_IN]),
            *([] if reading.intent in MOVES or context.draft else [small_talk.STALLING]),
            *small_talk.HARMLESS,
            *([] if context.knows_the_deal else [small_talk.ANY_UNIT]),
        ]
        self._item_words = _stems(context.item)
        self._term_words = _stems(" ".join((*self._names.rates, *named, *named.values())))

    def explains(self, clause: Clause) -> bool:
        if self._misfits(clause) or extras.splits_the_payment(clause):
            return False
        text = small_talk.COURTESY.sub("ok", _tokens(clause))
        if self._holds_the_offer(text, clause):
            text = _CONDITIONAL.sub("", text, count=1).strip()
        if _CHARGES_THE_READER.search(text) and not clause.figures:
            return False
        text = self._without_phrases(text, clause)
        if _MARKED.search(text) or _RESTRICTS.search(text):
            return False
        # Beside a price, a term that is named with no figure is a wish that the offer would drop.
        names_terms = bool(clause.figures) or self._price_minor is None or self._is_chosen(clause)
        own = self._item_words | (self._term_words if names_terms else set())
        return _stems(" ".join(set(text.split()) - small_talk.WORDS - {"#"})) <= own

    def _without_phrases(self, text: str, clause: Clause) -> str:
        """With "ok" for each phrase that is harmless beside this clause's figures."""
        units = {figure.unit for figure in clause.figures}
        is_of_rates = Unit.PERCENT in units or self._names.rates_in(clause.text)
        for harmless in (
            *self._harmless,
            *([small_talk.TIMING] if units & {Unit.DAYS, Unit.PAYMENT} else []),
            *([small_talk.RATES] if is_of_rates else []),
            *([small_talk.QUANTITIES] if any(map(self._is_a_quantity, clause.figures)) else []),
        ):
            text = harmless.sub("ok", text)
        return text

    def is_a_condition(self, clause: Clause, is_move: bool, first: Clause) -> bool:
        """For a clause that is not explained. `first` is the first of its sentence."""
        text = small_talk.COURTESY.sub("ok", _tokens(clause))
        if _MARKED.search(text) or any(self._is_short(one) for one in clause.figures):
            return True
        if not is_move:
            return False
        follows_a_figure = clause is not first and first.figures and not clause.figures
        if follows_a_figure and _RESERVATION.match(text):
            return True
        if self._holds_the_offer(text, clause):
            text = _CONDITIONAL.sub("", text, count=1)
        return bool(_MARKED_BESIDE_A_MOVE.search(text)) or extras.splits_the_payment(clause)

    def _holds_the_offer(self, text: str, clause: Clause) -> bool:
        """As "if you can do 85" does, which has only the form of a condition."""
        conditional = _CONDITIONAL.search(text)
        is_led = conditional is not None and "#" not in text[: conditional.start()]
        return is_led and any(map(self._is_read, clause.figures))

    def _is_chosen(self, clause: Clause) -> bool:
        return bool(self._names.worded_choices(clause.text))

    def _misfits(self, clause: Clause) -> bool:
        """Whether it names a quantity or a time that the move does not have, or refuses one."""
        for figure, stance in zip(clause.figures, stances(clause), strict=True):
            is_refused = stance is Stance.REFUSED
            if self._is_a_quantity(figure):
                fits = not is_refused and self._is_the_order(figure)
            elif figure.unit in (Unit.DAYS, Unit.PAYMENT):
                fits = self._is_unclear or self._is_a_term(figure) != is_refused
                fits |= "answer" in figure.before
            else:
                continue
            if not fits:
                return True
        return False

    def _is_a_term(self, figure: Figure) -> bool:
        if figure.value is None:
            return self._prepaid
        return figure.value in self._counts or figure.value / 30 in self._counts

    def _is_read(self, figure: Figure) -> bool:
        if figure.unit in (Unit.BARE, Unit.MONEY) and not self._is_a_quantity(figure):
            return self._is_unclear or (figure.value or 0) * Decimal(100) == self._price_minor
        return True

    def _is_a_quantity(self, figure: Figure) -> bool:
        if figure.unit is not Unit.BARE or _PER_UNIT.match(figure.after):
            return figure.unit is Unit.COUNT
        is_ordered = self._context.side is not Side.BUYER and _ORDERING.search(figure.before)
        is_held = self._context.side is not Side.BUYER and _HAVING.search(figure.before)
        is_for = figure.before in ("for", "for all", "on", "x") and figure.follows_a_figure
        is_named = _STOCK.match(figure.after) or extras.is_a_minimum(figure)
        return bool(is_ordered or is_held or is_for or is_named)

    def _is_the_order(self, figure: Figure) -> bool:
        """Whether this quantity leaves the order as it is."""
        quantity, value = self._context.quantity, figure.value or 0
        if extras.is_a_minimum(figure):
            return value <= (quantity or 0)
        if _STOCK.match(figure.after):
            return quantity is not None and value >= quantity
        return value == quantity or (quantity is None and not _ORDERING.search(figure.before))

    def _is_short(self, figure: Figure) -> bool:
        """Whether it asks for another quantity than the order's, beyond doubt."""
        is_named = _STOCK.match(figure.after) or _ORDERING.search(figure.before)
        is_known = self._context.quantity is not None and self._is_a_quantity(figure)
        return bool(is_known and is_named and not self._is_the_order(figure))
