"""What a message says beside its move, which no term of the deal holds.

Every clause must be accounted for: as a figure that was read, or as small talk. One that is not is
a *condition* if it has the marks of one, and otherwise a *remark*, which its writer is asked about.
So the marks decide only whether a question comes first, and never whether words are dropped.
"""

import re
from itertools import pairwise

from msgspec.structs import replace

from negotiation.reading import extras, qualifiers, small_talk
from negotiation.reading.fit import Fit
from negotiation.reading.human import asks_for_a_human, without_the_request
from negotiation.reading.intents import WHY
from negotiation.reading.names import Names
from negotiation.reading.numerals import PRICES, Clause, Unit, clauses_of, masked
from negotiation.reading.patterns import either, phrases
from negotiation.reading.reading import MOVES, Context, Intent, Reading
from negotiation.reading.stance import Attitude, stances
from negotiation.reading.wording import plain, sentences_of

_PROVISO = either("""
    only (?:if|when|for|on|with); provided; providing; (?:as|so) long as; subject to
    on (?:the )?condition; conditional; contingent; assuming; in (?:return|exchange)
""")
_DUTY = either(r"""
    arrang\w+; organi[sz]\w+; collect\w*; pick\w*; pay\w*; cover\w*; handl\w+; haul\w*; book; sort
    provide; supply; commit; guarantee; sign
""")
_YOU = "(?<!can )(?<!could )(?<!would )(?<!will )(?<!do )you(?: will| would)?"
_FOR_SO_MANY = "(?<=# )(?:each )?for (?:up to|at most|at least) #"
_MARKED = phrases(rf"""
    {_PROVISO}; [b-d] grade; grade [b-d]; (?:the|are|for|factory|as) seconds
    {_YOU}(?: must| (?:have |need )?to)? {_DUTY}(?! (?:me |us )?(?:#|do|more|a bit|a little))
    refurb\w*; second hand; (?<!stays )(?<!stands )as is; moq; (?:no|non) (?:returns?|refund\w*)
    min(?:imum)? (?:order|quantity|purchase); {_FOR_SO_MANY}
""")
_MINIMUM = phrases("min(?:imum)?(?: is| of)? #; #(?: each)?(?: is (?:my|our|the))? min(?:imum)?")
_CONDITIONAL = phrases(rf"""
    {_PROVISO}; if; unless; when(?:ever)?(?! can| do); (?<!at )once(?! again| more|$); until; till
    except; pending; depend[a-z]*
""")
_MARKED_BESIDE_A_MOVE = phrases(rf"""
    (?!if (?:that|this|it|i|you (?:want|like))\b){_CONDITIONAL.pattern}; expires?; deposit
    down payment; instal+ments?
    (?:i|we)(?: will| would)? (?:require|need some ?(?:one|body))
    valid (?:for|through|to|today|this); (?<!# )(?<!each )only$
""")
# A "but" after a price takes something back when it goes on about the goods.
_RESERVATION = re.compile(
    r"(?:but|however|though) (?:(?:they|these|those)(?! are worth)|some|only|without)\b"
)
_QUESTION = re.compile(r"(?:what|where|which|who|how)\b(?! about| if| does)")
_OPENS_WITH_A_FIGURE = re.compile(r"\W?\d")
_TOKEN = re.compile(r"[^\W_]+|#|[^\w\s!-/:-@\[-`{-~\u2010-\u2027]")
# Faces and thumbs. Any other picture may be saying something.
_EMOJI = re.compile("[\U0001f600-\U0001f64f\U0001f44c\U0001f44d\U0001f91d\ufe0f]")


def accounted(reading: Reading, words: str, context: Context) -> Reading:
    """The reading, with the sentences of `words` that it leaves out as `outside` or `remarks`."""
    accounts, conditions, remarks = _Accounts(reading, context), [], []
    is_move = accounts.is_a_move or bool(_OPENS_WITH_A_FIGURE.match(words))
    is_past_the_move = False
    for sentence in sentences_of(words):
        said = plain(small_talk.without_a_name(sentence))
        clauses = list(clauses_of(said))
        left = []
        for clause in clauses:
            is_idle = _asks(clause, said, reading) and accounts.is_idle(clause)
            if not is_idle and not accounts.explains(clause, is_past_the_move):
                left.append(clause)
            is_past_the_move |= accounts.makes_the_move(clause)
        if any(accounts.is_a_condition(one, is_move, clauses[0]) for one in left):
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
    """Whether it asks for a person or for a fact, in a message that makes no move."""
    if reading.intent in MOVES or reading.question or _MARKED.search(_tokens(clause)):
        return False
    is_question = sentence.endswith("?") and _QUESTION.match(clause.text)
    return bool(is_question or WHY.search(clause.text)) or asks_for_a_human(clause.text)


def _tokens(clause: Clause) -> str:
    return " ".join(_TOKEN.findall(_EMOJI.sub("", masked(clause))))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.split(r"[\s_,()/-]+", text.lower()) if word}


def _is_among(word: str, names: set[str]) -> bool:
    return word not in small_talk.WORDS and word.removesuffix("s") in names


class _Accounts:
    """What one reading explains of its message."""

    def __init__(self, reading: Reading, context: Context) -> None:
        self._names = Names(context)
        self._fit = Fit(reading, context)
        self._accepts = reading.intent is Intent.ACCEPT
        named = self._fit.named
        self._has_a_price = bool(context.draft and context.draft.unit_price_minor)
        self.is_a_move = bool(reading.intent in MOVES or reading.question or context.draft)
        self._asked_about = {*named, *reading.partial.unsettled}
        self._harmless = [
            *([] if reading.intent in MOVES or context.draft else [small_talk.STALLING]),
            *small_talk.HARMLESS,
            small_talk.units_of(context.item),
            *([] if context.knows_the_deal else [small_talk.ANY_UNIT]),
        ]
        self._item_words = _stems(context.item)
        self._term_words = _stems(" ".join((*self._names.rates, *named, *named.values())))

    def makes_the_move(self, clause: Clause) -> bool:
        return self._accepts or any(map(self._fit.is_the_price, clause.figures))

    def explains(self, clause: Clause, is_past_the_move: bool) -> bool:
        if self._fit.misfits(clause) or extras.splits_the_payment(clause):
            return False
        text = small_talk.COURTESY.sub("ok", _tokens(clause))
        if self._holds_the_offer(text, clause):
            text = _CONDITIONAL.sub("", text, count=1).strip()
        if _CONDITIONAL.search(text) or re.search(_FOR_SO_MANY, text) or self._denies(text, clause):
            return False
        if qualifiers.charges_the_reader(text) and not clause.figures:
            return False
        text = self._without_phrases(text, clause)
        own = self._item_words | (self._term_words if self._may_name_terms(clause) else set())
        words = ["own" if _is_among(word, own) else word for word in text.split()]
        if _MARKED.search(text) or qualifiers.qualifies(" ".join(words)):
            return False
        if self._describes_the_item(text):
            return False
        known = small_talk.CLOSING if is_past_the_move and not clause.figures else small_talk.WORDS
        return _stems(" ".join(set(text.split()) - known - {"#"})) <= own

    def is_idle(self, question: Clause) -> bool:
        """Whether it asks about the deal as it stands, and brings nothing else into it."""
        text = WHY.sub("ok", without_the_request(_tokens(question)))
        if _CONDITIONAL.search(text) or qualifiers.has_a_negative(text):
            return False
        text = self._without_phrases(text, question)
        if self._describes_the_item(text) or self._fit.misfits(question):
            return False
        words = set(text.split()) - small_talk.WORDS - small_talk.ASKING - {"#"}
        return _stems(" ".join(words)) <= self._item_words | self._term_words

    def _describes_the_item(self, text: str) -> bool:
        """As "the cheaper set" does, with a word that is harmless of a price."""
        pairs = pairwise(text.split())
        return any(a in small_talk.OF_PRICES and _is_among(b, self._item_words) for a, b in pairs)

    def _denies(self, text: str, clause: Clause) -> bool:
        is_asked_about = self._asked_about & set(self._names.rates_in(clause.text))
        if Attitude.REFUSED in stances(clause) or (is_asked_about and not clause.figures):
            return False
        return qualifiers.denies_something(text)

    def _may_name_terms(self, clause: Clause) -> bool:
        """Beside a move, a term that is named and not read is a wish that the offer would drop."""
        if not self.is_a_move or self._names.worded_choices(clause.text):
            return True
        rates = set(self._names.rates_in(clause.text))
        if rates and rates <= self._asked_about:
            return True
        if self._names.is_vague(clause.text) and self._fit.price_minor is None:
            return True
        return any(one.unit not in PRICES for one in clause.figures)

    def _without_phrases(self, text: str, clause: Clause) -> str:
        """With "ok" for each phrase that is harmless beside this clause's figures."""
        units = {figure.unit for figure in clause.figures}
        is_of_rates = Unit.PERCENT in units or self._names.rates_in(clause.text)
        in_play = list(map(self._fit.is_in_play, clause.figures))
        if in_play == [True] and not self._has_a_price:
            text = _MINIMUM.sub("#", text)
        if self._fit.ships_free and not qualifiers.has_a_negative(text):
            text = small_talk.ALL_IN.sub("ok", text)
        for harmless in (
            *self._harmless,
            *([small_talk.TIMING] if units & {Unit.DAYS, Unit.PAYMENT} else []),
            *([small_talk.RATES] if is_of_rates else []),
            *([small_talk.QUANTITIES] if any(map(self._fit.is_a_quantity, clause.figures)) else []),
        ):
            text = harmless.sub("ok", text)
        return text

    def is_a_condition(self, clause: Clause, is_move: bool, first: Clause) -> bool:
        """For a clause that is not explained. `first` is the first of its sentence."""
        text = small_talk.COURTESY.sub("ok", _tokens(clause))
        if _MARKED.search(text) or any(self._fit.is_short(one) for one in clause.figures):
            return True
        if _MINIMUM.search(text) and not any(map(self._fit.is_like_a_price, clause.figures)):
            return True
        if not is_move:
            return False
        follows_a_figure = clause is not first and first.figures and not clause.figures
        if follows_a_figure and _RESERVATION.match(text):
            return True
        if self._holds_the_offer(text, clause):
            text = _CONDITIONAL.sub("", text, count=1)
        # An "if" with nothing but haggling after it may be only a manner of speaking.
        is_haggling = set(_CONDITIONAL.sub("", text).split()) <= small_talk.WORDS
        is_marked = _MARKED_BESIDE_A_MOVE.search(text) and not is_haggling
        return bool(is_marked) or extras.splits_the_payment(clause)

    def _holds_the_offer(self, text: str, clause: Clause) -> bool:
        """As "if you can do 85" does, which has only the form of a condition."""
        conditional = _CONDITIONAL.search(text)
        is_led = conditional is not None and "#" not in text[: conditional.start()]
        return is_led and any(map(self._fit.is_read, clause.figures))
