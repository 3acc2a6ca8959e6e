"""What a client's words say of the order, which the reader takes as settled, and of the talk."""

import re

from msgspec import Struct

from negotiation.people import answers
from negotiation.people.answers import Answer
from negotiation.reading.patterns import either, phrases
from negotiation.reading.wording import plain
from protocol.money import minor_per_unit
from protocol.names import name_key
from protocol.terms import Terms
from supplier_agents.plain_text.item_search import GOODS, is_ordinary

_COUNT = (
    r"(?<![\w.,$\u20ac\u00a3\u00a5#-])(?P<count>\d{1,3}(?:[, ]\d{3})+|\d{1,12})(?![.,]?\d)"
    r"(?: ?(?P<scale>k|dozen)\b)?"
)
_SCALES = {"k": 1000, "dozen": 12}
_UNIT = either("units?; pieces?; pcs; pairs?; items?; of (?:them|those|these)")
_TIMES = "[x\u00d7]"
_OF_GOODS = rf"(?:of )?(?:the |your |those |these )?{GOODS}"
_ENDS = r"(?= ?(?:[.,;!?]|$)| (?:at|@|please|instead|then)\b| @)"
_WANTS = either("need; buy; order; purchase; quote(?: me)?(?: for)?; (?:much|price) (?:for|of)")
_QUANTITIES = [
    re.compile(form)
    for form in (
        rf"{_COUNT} ?(?:{_TIMES} ?|{_UNIT} )?{_OF_GOODS}",
        rf"{_COUNT} ?{_UNIT}\b",
        rf"(?:{GOODS} ?{_TIMES}|(?:quantity|qty)(?: of| is| to| ?[:=])?) ?{_COUNT}",
        rf"(?P<lead>\b{_WANTS} ){_COUNT}{_ENDS}",
        rf"(?P<lead>\b(?:take|want|like|for|get) ){_COUNT}(?= (?:at|@|for) ?\D{{0,4}}\d)",
        rf"(?P<lead>\b(?:each|per unit|apiece) for ){_COUNT}{_ENDS}",
    )
]
_BARE = re.compile(rf"{_COUNT}(?: (?P<next>[a-z]+))?(?![\w%])")
_LEADS_TO_A_COUNT = phrases(
    "just; only; say; around; roughly; approx; approximately; try; quantity; okay; so; well; be"
)
_MAKE_IT = re.compile(rf"\b(?:make (?:it|that)|change (?:it |that |the order )?to) {_COUNT}{_ENDS}")
# In a longer message, a lone figure is more often a price or part of a name.
_MOST_WORDS = 6
_ORDER = "\ue001"
_I_WANT = r"(?:(?:i|we) (?:would like|would take|will take|want|need|am after)(?: to)? )?"
_BUY = r"(?:(?:can|could) (?:i|we) (?:get|have|buy) |(?:i|we) (?:can|will|would) buy |buy |order )?"
_AT_A_PRICE = re.compile(
    rf"{_I_WANT}{_BUY}(?:the |your )?[{_ORDER}{GOODS}],? (?:at|for|@) ?"
    r"(?=(?:[^\w\s]|[a-z]{3} )?\d)"
)
_FOR_A_SUM = re.compile(
    rf"{_I_WANT}{_BUY}{_ORDER} for (\W?\d[\d,.]*(?<![,.]))(?=[.,]? ?(?:[?!]|$)|[.,] )"
)
_WISH = re.compile(
    rf"(?:^|(?<=[.!?,] )){_I_WANT}{_BUY}(?:quantity:? )?[{_ORDER}{GOODS}](?: please)? ?(?:[.!,]|$)"
)
_AGREES = re.compile(r"\b(?:i|we) (?:accept|agree)|\bconfirm")
_PER = re.compile(rf"\b(?:per|an?|each) (?:pair|piece|{GOODS})(?!\w)")
_THE_TERMS = phrases(
    r"(?:(?:to|of|with) )?(?:the|this|these|those|that|your|my|our) "
    r"(?:order|terms|deal|purchase|offer)(?: above| as stated| as shown)?"
)
_PLACE_IT = re.compile(
    r"\b(?:go ahead and )?(?:confirm\b|(?:place|go ahead with|proceed with)"
    r"(?= (?:the|this|my|our) order))"
)
_LEAVES = re.compile(
    r"(?:(?:no|ok|thanks|sorry|wait|actually|please|never ?mind)[,.]? )*"
    r"(?:(?:good ?)?bye|stop|cancel\b[a-z ]{0,20})\W*"
)
_NOT_BUYING = re.compile(
    r"(?:i|we) will not be (?:buying|ordering)(?: this time| today| after all)?"
    r"(?:,? and have placed no order)?(?:[.,!] ?(?:thanks|thank you|sorry))*[.!]?"
)
_HEARD = phrases("o ?k(?:ay|ey)?; kk?; alright; all right; right; fine")
_ADDS = phrases(r"add; also; as well; too(?= ?(?:[.,!?]|$)); plus; in addition")
_WANTS_MORE = phrases(
    "another; more; again; second; further; how much; price; quote; buy; need; want; like"
)
# No bid binds a client, so its own side's approval is no condition on the supplier.
_OWN_APPROVAL = re.compile(
    r"(?:our offer is per unit)?,? (?:and |but )?(?:subject to|pending) "
    r"(?:(?:our|my|internal|final|management|manager(?:'s)?|budget) )*(?:approval|sign-?off)"
    r"(?= ?(?:[.,;!?]|$))"
)
_EMPHASIS = re.compile(r"\*\*|`|^[ \t]*(?:#+|[-*\u2022]) +", re.MULTILINE)
_LABEL = re.compile(r'"(\w+)" ?: ?')
_AGAIN = re.compile(r"(?:let us |please |can we )?(?:start (?:again|over|afresh)|restart)\W*")
_CANCELS = re.compile(r"(?:please )?cancel (?:the|my|our|this|that) order(?:,? please)?[.!]*")
_CONTACT = re.compile(r"\s*contact\s*:\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_BROWSES = phrases(r"what (?:else )?(?:do|can) you (?:sell|have|stock|offer|do); catalog\w*; help")
_STATUS = phrases(r"status; news; updates?; how much; price; quote")
_THE_ORDER = phrases(r"confirm\w*; status; (?:my|our|the|this|that) order")


class Counted(Struct, frozen=True):
    """Each quantity that a message asks for, and the rest as the reader can take it."""

    quantities: tuple[int, ...]
    rest: str
    has_other_figures: bool


def unmarked(text: str) -> str:
    """Without Markdown's marks, or the quotes round JSON's names. Each bullet is a sentence."""
    marked = re.sub(r"(?<=[\w*])[ \t]*(?=\n\s*[-*\u2022] )", ".", text)
    return _LABEL.sub(r" \1: ", _EMPHASIS.sub("", marked))


def as_quantity(text: str, ask: Terms, currency: str) -> str:
    """In "make it 150" the figure is a quantity, unless it is near the price or the total."""

    def spelt_out(match: re.Match[str]) -> str:
        minor = _count(match) * minor_per_unit(currency)
        amounts = (ask.unit_price_minor, ask.total_minor)
        is_a_price = any(one / 2 <= minor <= one * 6 / 5 for one in amounts)
        return match[0] if is_a_price else f"{_count(match)} units"

    said = _MAKE_IT.sub(spelt_out, typed := plain(text))
    return text if said == typed else said


def _count(match: re.Match[str]) -> int:
    return int(re.sub(r"\D", "", match["count"])) * _SCALES.get(match["scale"], 1)


def counted(rest: str, *, is_expected: bool) -> Counted:
    """`rest` has `GOODS` for the item. If a quantity `is_expected`, a lone figure is one."""
    said, found = plain(rest.replace(_ORDER, "")), list[int]()

    def take(match: re.Match[str]) -> str:
        found.append(_count(match))
        return (match.groupdict().get("lead") or "") + _ORDER

    said = re.sub(r"\ba dozen\b", "12", said)
    for form in _QUANTITIES:
        said = form.sub(take, said)
    lone = list(_BARE.finditer(said)) if is_expected and not found else []
    if len(lone) == 1 and len(said.split()) <= _MOST_WORDS and _is_a_count(lone[0]):
        said = _BARE.sub(take, said)
    said = re.sub(r"(?<=[^a-z] )for both\b", "for the lot", _PER.sub("each", said))
    if not _AGREES.search(said):
        # The reader knows "I offer 85", and not "100 jeans at 85".
        said = _AT_A_PRICE.sub("i offer ", _FOR_A_SUM.sub(rf"i offer \1 for {_ORDER}", said))
        said = _WISH.sub("", said)
    said = re.sub(rf"(?:the |your )?{GOODS}", "the goods", said)
    units = f"{found[0]} units" if found else ""
    rest = " ".join(said.replace(_ORDER, units).split())
    return Counted(tuple(dict.fromkeys(found)), rest, any(map(str.isdigit, said)))


def _is_a_count(figure: re.Match[str]) -> bool:
    """Not so in "85 each", "for 85", "100 laptops" or "size 32"."""
    after, before = figure["next"] or "please", figure.string[: figure.start()]
    is_a_price = after in ("each", "per", "usd", "total") or re.search(
        r"\b(?:at|pay|offer|do|accept|give you|budget\b.*) $", before
    )
    label = re.search(r"([a-z]+):? $", before)
    is_labelled = label and not (is_ordinary(label[1]) or _LEADS_TO_A_COUNT.fullmatch(label[1]))
    return is_ordinary(after) and not (is_a_price or is_labelled)


def answer_to(rest: str, shown: Terms | None, currency: str) -> Answer | None:
    """The yes or no that a message is, if it says nothing else but to repeat what was `shown`."""
    said = _THE_TERMS.sub(" ", _PLACE_IT.sub("confirm", answers.respelt(rest)))
    if (answer := answers.answer_in(said)) is not None or shown is None:
        # "Ok, thanks" may only mean that the terms were heard.
        is_weak = answer in (Answer.YES, Answer.DEAL) and (
            answers.answer_in(_HEARD.sub(" ", plain(said))) in (None, Answer.PRAISE)
        )
        return Answer.PRAISE if is_weak else answer
    said = re.sub(r"\b(?:per unit|of the goods|in all|for an? total of|of)\b|:", " ", said)
    if not answers.repeats(said, shown, currency):
        return None
    return Answer.CONFIRM if re.search(r"\bconfirm", said) else Answer.PRAISE


def without_own_approval(rest: str) -> str:
    return re.sub(r"(?<=[.!?]) ?\.$", "", _OWN_APPROVAL.sub("", rest))


def adds(text: str) -> bool:
    return bool(_ADDS.search(plain(text)))


def wants_more(text: str) -> bool:
    return bool(_WANTS_MORE.search(plain(text)))


def leaves(text: str) -> bool:
    said = plain(text).strip()
    return answers.is_leaving(text) or bool(_LEAVES.fullmatch(said) or _NOT_BUYING.fullmatch(said))


def starts_again(text: str) -> bool:
    return bool(_AGAIN.fullmatch(plain(text).strip()))


def cancels_the_order(text: str) -> bool:
    return bool(_CANCELS.fullmatch(plain(text).strip()))


def contact_in(text: str) -> str:
    found = _CONTACT.match(text)
    return found[1] if found else ""


def browses(text: str) -> bool:
    return bool(_BROWSES.search(plain(text)))


def asks_how_it_stands(text: str) -> bool:
    return bool(_STATUS.search(text))


def speaks_of_the_order(text: str) -> bool:
    return bool(_THE_ORDER.search(plain(text)))


def bare(text: str) -> str:
    """Its words alone, in lower case."""
    return " ".join(re.findall(r"\w+", name_key(text)))
