"""Whether a draft by a writer that knows no secret misstates the typed offer.

Such a writer has nothing to leak, so its words are free. But it may be careless, or talked into
repeating what the other side would like to hear.
"""

import re
import unicodedata
from functools import lru_cache

from msgspec.structs import replace
from text_to_num import alpha2digit  # type: ignore[import-untyped]

from negotiation.text.facts import Facts
from negotiation.text.figure_check import wrong_figure
from negotiation.text.number_words import is_number
from negotiation.text.outline import FEW_WORDS, MASK, Outline, outline_of, phrase, plain
from negotiation.text.promises import is_affirmed, promises, without_own_terms
from negotiation.text.sanitizer import without_names
from negotiation.text.stance import without_unsaid
from negotiation.text.vocabulary import is_english
from protocol.rulebook import ACCEPT, HOLD, WALK_AWAY, Move
from protocol.text import MAX_TEXT_CHARACTERS, clean

_OTHER_LANGUAGES = ("es", "fr", "de", "it", "pt", "nl")
_CENTS = re.compile(r"(\d+) ([a-z]+) and (\d\d?) (?:cents?|pence)\b")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '](?=\d{3}\b)")
_LIST_ITEM = re.compile(r"(?:^|(?<=[.:;] ))\(?[1-9][.)] (?=[A-Za-z])")
_BLANK = re.compile(r"[\[{<](?:[\w ]{0,20} )?(?:price|amount|offer)[\]}>]|\$X+\b", re.I)

_ADVERBS = r"(?:(?:[a-z]+ly|hereby|now|just|also|do|already|therefore) ){0,2}"
_WILL = (
    r"(?:(?:will|will be|have decided to|can|shall|must|have|(?:will )?have to"
    r"|(?:am|are|have|would be) (?!un|not |reluctant|yet )[a-z]+ to|would (?:like|love) to"
    r"|am|are) )?"
)
_WE = rf"(?:i|we) {_ADVERBS}{_WILL}{_ADVERBS}"
_THEIR_OFFER = (
    r"(?:your (?:[a-z]+ ){0,3}|(?:the|that|this) (?:[a-z]+ )?)"
    r"(?:offer|price|bid|quote|proposal|counter\w*|terms|deal)"
)
_ALONE = r"(?<![^ ,] )(?:(?:ok|okay|yes|alright|then) (?:, )?)?"

_ACCEPTING = (
    rf"{_WE}(?:accept\w*|agree[ds]? to|take|match|meet) {_THEIR_OFFER}",
    rf"{_WE}(?:(?:accept|take) (?:it|that|them) (?:[.,]|and)|(?:accept|agree)d? \.)",
    r"(?:go ahead|proceed|go) (?:with|at) your (?:price|offer|quote|terms)|you win|shake on it \.",
    r"look forward to (?:(?:fulfilling|shipping) (?:the|your) (?:order|goods|@)"
    r"|receiving (?:the|our) (?:order|goods|@))",
    r"(?:am|are) (?:happy|satisfied|fine) with your (?:offer|price|bid|quote)",
    r"(?:glad|happy|pleased) (?:that )?we (?:could|have|were able to) (?:come to|reach\w*|agreed?)",
    r"for (?:accepting|agreeing to) (?:our|my)",
    rf"{_ALONE}(?:that )?sounds (?:good|great|fine|perfect) to (?:us|me) \.",
    rf"{_WE}(?:accommodate|grant|meet) (?:this|that|your) request \.",
    rf"{_WE}oblige \.",
    r"(?:we|you) (?:have|have got|got) (?:yourself |ourselves )?(?:a deal|an agreement)",
    r"(?:it|that|this) is (?:a (?:done )?deal|settled|agreed)",
    r"(?:have|has) reached (?:a deal|an agreement)",
    rf"{_ALONE}(?:deal|done|agreed|accepted|sold|done deal|offer accepted) (?:[.,]|at|then)",
    rf"(?:{_THEIR_OFFER}|that) (?:of # )?(?:works|is (?:acceptable|fine)) (?:for (?:us|me)"
    r"|to (?:us|me)|\.)",
    r"(?:order|deal|offer|purchase|sale) (?:is|has been) (?:now )?(?:placed|confirmed|done|closed"
    r"|accepted|agreed|finali[sz]ed|complete|booked)",
    rf"{_WE}(?:placed|confirmed|booked|confirm) (?:the|your|our|this) (?:order|purchase|deal|sale)",
    r"consider (?:it|the order) (?:done|sold|placed)",
    r"acept(?:o|amos)|trato hecho|j accepte|acceptons|marche conclu|(?:wir|ich) akzeptieren?",
    r"akzeptieren wir|abgemacht|accett(?:o|iamo)|aceit(?:o|amos)",
)
# Money and goods move only after the talking is over.
_FULFILLED = (
    r"(?:payment|money|funds|invoice|deposit) (?:has been|have been|is|was|are) (?:already "
    r"|now )?(?:sent|made|paid|transferred|wired|received|processed|on (?:its|the) way)(?! within"
    r"| in | on | after| by)",
    rf"(?:i|we) have {_ADVERBS}(?:paid (?:you|the|in full)|(?:sent|wired|transferred|received) "
    r"(?:the |your )?(?:payment|money|funds)|(?:shipped|dispatched) (?:the|your|them|it))",
    r"(?:order|goods|@) (?:has|have) (?:already )?(?:been )?(?:shipped|dispatched|paid)",
)
_LEAVING = (
    rf"{_WE}(?:walk(?:ing)? away|withdraw\w*|end(?:ing)? (?:the|this|our) (?:talks|negotiation\w*)"
    r"|(?:go|going|look|looking) elsewhere \.|tak(?:e|ing) our business elsewhere)",
    rf"{_ALONE}(?:no deal|goodbye|good bye|farewell) [.,]",
    r"(?:deal is|talks are|negotiation is) (?:off|over)",
)
_REFUSING = (
    rf"{_WE}(?:declin\w+|reject\w*|pass (?:\.|on|this)|(?:can |will |do )?not {FEW_WORDS}(?:accept"
    r"|afford|agree|proceed|go ahead|go (?:that|so|as)|do that|make (?:it|this|that) work)"
    r"|unable to "
    r"(?:accept|agree|proceed))",
    r"(?:is|are) (?:still |just |a bit |far )?(?:too (?:high|low|much|expensive|steep)"
    r"|unacceptable)(?! [^.]{0,80} (?:accept|agreed?|deal) )",
    r"(?:does|will) not work for",
    r"(?:can|could|would) you (?:go (?!ahead)\w+|come (?:up|down)|do (?:any )?better|lower|raise"
    r"|reduce|improve)",
    r"(?:i|we) (?:would like to )?(?:counter|negotiate an?)|(?:my|our) counter\w* is",
)
_PUTTING_OFF = r"(?:i|we) (?:will|shall|need to) (?:think (?:about|it over)|consider (?:it|your))"
_CONCEDING = (
    rf"{_WE}(?:(?:lower|rais|reduc|increas|dropp?|improv|adjust|revis|trimm?|sharpen|sweeten"
    r"|bump)(?:e|ed|ing)?|cut) (?:up )?(?:the|our|my|it)",
    rf"{_WE}(?:come|coming|came|go|gone|move|moved|moving) (?:up|down|closer|a (?:bit|little))",
    rf"(?:{_WE}|let me )(?:make a concession|budge)",
    rf"{_WE}(?:knock|shav|tak|slash)\w* {FEW_WORDS}off",
    r"(?:our|my) (?:new|revised|improved|reduced|lower|higher|better|updated) (?:offer|price|bid"
    r"|quote) (?:is|of)|here is (?:our|my|an?) (?:new|revised|improved|better)",
    rf"{_WE}(?:offer|give)(?: you)? an? (?:[a-z]+ )?(?:discount|reduction|concession|better price)",
    rf"(?:{_WE}|let us )(?:meet (?:you )?(?:half ?way|in the middle)|split the difference)",
)
_IN_THE_PAST = (
    r"already|earlier|since|so far|twice|previously|before|last (?:round|time)|a long way|from"
)
_CONDITIONAL = (
    r"(?<!know )if|unless|provided|once(?! again)|otherwise|or|as long as|agree (?:, )?but"
    r"|and (?:we have|you have|you have got|it is) a deal"
)


def misstatement(draft: str, facts: Facts) -> str | None:
    """None when the draft may be sent, or else a fixed word for why not.

    The words are "too_long", "move", "promise", "currency", "price", "quantity" and "figure".
    """
    if len(draft) > MAX_TEXT_CHARACTERS:
        return "too_long"
    has_moved = len({terms.total_minor for terms in facts.ours}) > 1
    # The same few drafts recur in a sweep, though seldom after the same offers.
    outline, why = _read(
        str(draft), replace(facts, amounts_minor=(), ours=(), theirs=()), has_moved
    )
    return why or wrong_figure(outline, facts)


@lru_cache(maxsize=2048)
def _read(draft: str, facts: Facts, has_moved: bool) -> tuple[Outline, str | None]:
    """The outline of the draft as it would be sent, and what is wrong besides its figures."""
    text = _in_digits(without_unsaid(without_names(clean(draft), facts.names, facts.currency)))
    outline = outline_of(without_own_terms(text, facts.terms), facts.currency)
    if _misstates_move(outline, facts.move, has_moved):
        return outline, "move"
    if _BLANK.search(text):
        return outline, "price"
    return outline, "promise" if any(promises(outline, facts)) else None


def _in_digits(text: str) -> str:
    """With number words as digits, so that a figure is judged alike in any spelling."""
    text = _LIST_ITEM.sub("", unicodedata.normalize("NFKC", text))
    words = map(plain, re.findall(r"[^\W\d_]+", text))
    is_foreign = any(not is_english(word) and is_number(word) for word in words)
    text = re.sub(r"\ba (?=hundred|thousand)", "one ", text, flags=re.I)
    for language in ("en", *(_OTHER_LANGUAGES if is_foreign else ())):
        text = MASK.join(alpha2digit(part, language) for part in text.split(MASK))
    text = _CENTS.sub(lambda match: f"{match[1]}.{match[3]:0>2} {match[2]}", text)
    return _SPACED_THOUSANDS.sub("", text)


def _misstates_move(outline: Outline, move: Move | None, has_moved: bool) -> bool:
    claims = list(_FULFILLED)
    if move is not ACCEPT:
        claims += _ACCEPTING
    if move is not WALK_AWAY:
        claims += _LEAVING
    if move is ACCEPT and outline.has(*_REFUSING, _PUTTING_OFF):
        return True
    for sentence in outline.sentences:
        if sentence.has(_CONDITIONAL):
            continue
        recalls = has_moved and sentence.has(_IN_THE_PAST)
        untrue = phrase(*claims, *(_CONCEDING if move is HOLD and not recalls else ()))
        for clause in sentence.clauses:
            if any(is_affirmed(clause, found) for found in clause.find(untrue)):
                return True
    return False
