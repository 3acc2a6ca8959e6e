"""What a client's words say of the order, which the reader takes as settled, and of the talk."""

import re

from msgspec import Struct

from negotiation.people import answers
from negotiation.people.answers import Answer
from negotiation.reading.patterns import either, phrases
from negotiation.reading.wording import plain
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
_PLACE_IT = re.compile(r"\b(?:place|go ahead with|proceed with)(?= (?:the|this|my|our) order)")
_LEAVES = re.compile(r"(?:no,? |ok,? |thanks,? )*(?:(?:good ?)?bye|stop|cancel\b[a-z ]{0,20})\W*")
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


def counted(rest: str, *, is_expected: bool) -> Counted:
    """`rest` has `GOODS` for the item. If a quantity `is_expected`, a lone figure is one."""
    said, found = plain(rest.replace(_ORDER, "")), list[int]()

    def take(match: re.Match[str]) -> str:
        count = int(re.sub(r"\D", "", match["count"]))
        found.append(count * _SCALES.get(match["scale"], 1))
        return (match.groupdict().get("lead") or "") + _ORDER

    said = re.sub(r"\ba dozen\b", "12", said)
    for form in _QUANTITIES:
        said = form.sub(take, said)
    lone = list(_BARE.finditer(said)) if is_expected and not found else []
    if len(lone) == 1 and len(said.split()) <= _MOST_WORDS and _is_a_count(lone[0]):
        said = _BARE.sub(take, said)
    said = _PER.sub("each", said)
    if not _AGREES.search(said):
        # The reader knows "I offer 85", and not "100 jeans at 85".
        said = _AT_A_PRICE.sub("i offer ", _FOR_A_SUM.sub(rf"i offer \1 for {_ORDER}", said))
        said = _WISH.sub("", said)
    said = re.sub(rf"(?:the |your )?{GOODS}", "the goods", said)
    units = f"{found[0]} units" if found else ""
    rest = " ".join(said.replace(_ORDER, units).split())
    return Counted(tuple(dict.fromkeys(found)), rest, any(map(str.isdigit, said)))


def _is_a_count(figure: re.Match[str]) -> bool:
    """Not so in "85 each", "for 85" or "100 laptops"."""
    after, before = figure["next"] or "please", figure.string[: figure.start()]
    is_a_price = after in ("each", "per", "usd", "total") or re.search(
        r"\b(?:at|pay|offer|do|accept|give you|budget\b.*) $", before
    )
    return is_ordinary(after) and not is_a_price


def answer_to(rest: str, shown: Terms | None, currency: str) -> Answer | None:
    """The yes or no that a message is, if it says nothing else but to repeat what was `shown`."""
    said = _THE_TERMS.sub(" ", _PLACE_IT.sub("confirm", answers.respelt(rest)))
    if (answer := answers.answer_in(said)) is not None or shown is None:
        return answer
    said = re.sub(r"\b(?:per unit|of the goods|in all|for an? total of|of)\b|:", " ", said)
    if not answers.repeats(said, shown, currency):
        return None
    return Answer.CONFIRM if re.search(r"\bconfirm", said) else Answer.PRAISE


def leaves(text: str) -> bool:
    return answers.is_leaving(text) or bool(_LEAVES.fullmatch(plain(text).strip()))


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
