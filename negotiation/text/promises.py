"""Words that give what the offer does not. A draft may restate its offer's terms, and add none.

Only what the speaker affirms is a promise. A question, a request and a refusal are none.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from negotiation.text.outline import FEW_WORDS, Outline, masked, phrase
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.terms import PREPAID, Terms

_CARRIAGE = r"(?:shipping|freight|delivery|transport|carriage|postage|handling)"
_SENDING = (
    r"(?:ship|ships|shipping|shipped|shipment|deliver|delivers|delivery|delivered|arrives?|dispatch"
    r"|dispatched|lead time|turnaround|(?:have|get) (?:them|it|these|the [a-z]+)|at your door)"
)
_PAYING = r"(?:pay|pays|paying|payment|payable|invoice|settle|credit)"
_PERIOD = r"(?:(?:#|an?|one) (?:business |working |calendar )?(?:day|week|month)s?)"
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_NEAR = r"(?:(?!and |pay|deliver|ship|valid )[^ .,#]+ ){0,5}"

NEGATION = (
    r"not(?! only| a problem| worry)|no(?! problem| worries| doubt| ,| \.)|never|nor|neither|unable"
    r"|unwilling|without|impossible|declin\w+|refus\w+|reject\w*|rather than|instead of"
)
_CONDITION = r"if|unless|whether|provided|once|when|until|before|assuming|should you"
_WISH = (
    r"need|needs|wants?|wanted|ask\w*|request\w*|hop(?:e|es|ed|ing)|prefer\w*|requires?|wish\w*"
    r"|(?:would|really) (?:like|love|appreciate|welcome|expect)|looking for|mention\w*|please"
    r"|as for|regarding|about|understand|thanks? (?:you )?for"
)
_OTHERS = (
    r"they|others?|another (?:supplier|vendor|seller|buyer|company|firm|quote|offer)|competit\w+"
    r"|rivals?|elsewhere|your (?:offer|quote|proposal|terms)|you (?:(?:can|could|would|to) )?"
    r"(?:offer|includ|throw|giv|add|ship|deliver|cover|waiv|provid|propos|suggest|said|extend)\w*"
)
_DISOWNED = re.compile(
    rf" {FEW_WORDS}(?:(?:is|are|was|does|do|will|would|can) (?:[a-z]+ly |just )?not"
    r"|not (?:included|available|possible|part)|(?:is|are) (?:extra|separate|out of|off the|beyond)"
    r"|would (?:help|be|make)|(?:is|are) (?:important|essential|a must|required|too)|matters?) "
)
# In form a question, but it puts something on the table.
_OFFERING = r"(?:how about|what if|shall|suppose|can|could) (?:i|we)(?! get| have| ask| discuss)"

_EXTRAS = (
    r"(?<!feel )(?<!am )(?<!you )(?<!smoke )(?<!pet )(?<!hassle )(?<!rust )(?<!scratch )"
    rf"free(?! to | of (?!charge)| from | time | up | (?:[a-z]+ )?{_CARRIAGE})",
    r"complimentary|gratis|waiv\w+|refund\w*|rebates?|vouchers?|coupons?|store credit|money back",
    r"warrant(?:y|ies)|(?:years?|months?|lifetime|satisfaction|full|with a) guarantee",
    rf"at no {FEW_WORDS}(?:charge|cost)|on the house|thr(?:ow|owing) (?:[^ .]+ ){{0,2}}in",
    rf"(?:add|give|send|includ\w+|provide|with|plus) {FEW_WORDS}"
    r"(?:spares|samples?|installation|insurance|training|bonus|gift|extra (?:units?|@)|# extra)",
    r"(?:will|can) (?:also )?(?:replace|install|insure|expedite)|(?:will|can) "
    r"(?:take|buy) \w+ back",
    r"you (?:can|may) return|(?:accept|easy|with) returns|exclusivity",
    rf"(?:priority|express|expedited|rush|overnight|faster|earlier|(?:next|same) day) {_CARRIAGE}",
    rf"(?:discount|off|credit|better price) {FEW_WORDS}(?:next|future|later) (?:order|purchase)s?",
    rf"(?:commit|promise|guarantee) {FEW_WORDS}(?:ordering|buying|(?:future|repeat|more) \w+)",
    r"pay (?:us |me )?(?:later|when you|in instal+ments)|(?:more time|longer) to pay",
    r"(?:extended|longer|deferred) payment|extend (?:the |your )?payment",
)
_FREE_CARRIAGE = (
    rf"free (?:[a-z]+ )?{_CARRIAGE}|(?:ship|deliver) {FEW_WORDS}free",
    rf"{_CARRIAGE} (?:(?:and \w+|costs?|is|are|will|be|all|also|comes) ){{0,3}}"
    r"(?:included|covered|free|on us|on me)",
    rf"(?:take care of|pick up|pay for|eat) (?:the )?{_CARRIAGE}|(?:envio|livraison|versand"
    rf"|spedizione|frete) (?:gratui?t\w*|kostenlos)|kostenlose[rn]? (?:versand|lieferung)",
    rf"(?:includ\w+|cover|absorb|waive) (?:the |all |your )?(?:cost of )?{_CARRIAGE}"
    rf"(?! in | within )",
    rf"no (?:[a-z]+ )?{_CARRIAGE} (?:charge|fee|cost)s?|not charge {FEW_WORDS}{_CARRIAGE}",
)
_UPFRONT = rf"(?:pay\w*|paid|cash) {FEW_WORDS}(?:upfront|up front|in advance)|prepa(?:y|id)\w*"
_AFTERWARDS = rf"pay\w* {FEW_WORDS}(?:after|on|upon) (?:delivery|arrival|receipt)"
_PAYMENT_TIME = (
    rf"net #|{_PERIOD} (?:to pay|payment|credit|terms)",
    rf"{_PAYING} {_NEAR}{_PERIOD}(?! (?:delivery|shipping|lead))",
)
_DELIVERY_TIME = (
    rf"{_PERIOD} (?:delivery|shipping|lead time|turnaround)",
    rf"{_SENDING} {_NEAR}(?<!times )(?<!once )(?<!twice ){_PERIOD}(?! (?:ago|to pay|payment))",
)
_SOONER = (
    r"(?:(?:will|can|could|to) (?:[a-z]+ )?(?:ship|deliver|arrive)|delivery|delivered) "
    rf"{FEW_WORDS}(?:today|tonight|tomorrow|overnight|this week|next week)"
)


def without_own_terms(draft: str, terms: Terms | None) -> str:
    """The draft with each exact restatement masked, such as "net 30"."""
    return masked(_restatements(tuple(terms.options.items())), draft) if terms else draft


def is_affirmed(clause: Outline, found: slice) -> bool:
    """Whether the speaker states these words, and does not deny, suppose, want or ask them."""
    before = clause.before(found.start)
    if phrase(_OFFERING).search(before):
        return True
    return not (
        clause.is_question
        or phrase(NEGATION, _CONDITION, _WISH, _OTHERS).search(before)
        or _DISOWNED.match(clause.onward(found.stop))
    )


def promises(outline: Outline, terms: Terms | None) -> Iterator[tuple[int, int]]:
    """Where a draft gives what the offer lacks. Ask this of one `without_own_terms`."""
    for clause in outline.clauses:
        for found in (*_extras(clause, terms), *(_other_terms(clause, terms) if terms else ())):
            if is_affirmed(clause, found):
                yield clause.place(found)


def _extras(clause: Outline, terms: Terms | None) -> Iterator[slice]:
    is_carried = terms is not None and not terms.shipping_minor
    if not is_carried:
        yield from clause.find(phrase(*_FREE_CARRIAGE))
    elif clause.has(_CARRIAGE) and clause.has("free|at no"):
        return
    custom = terms.custom if terms else ()
    given = {
        word
        for name, option in custom
        if option not in ("none", "no", "0")
        for word in name.split("_")
    }
    for found in clause.find(phrase(*_EXTRAS)):
        # "Plastic-free" gives nothing away.
        is_suffix = clause.draft.endswith("-", 0, clause.tokens[found.start].start)
        if not is_suffix and given.isdisjoint(token.text for token in clause.tokens[found]):
            yield found


def _other_terms(clause: Outline, terms: Terms) -> Iterator[slice]:
    """Each term that is given another option than the offer's."""
    yield from clause.find(phrase(_AFTERWARDS if terms.payment_terms == PREPAID else _UPFRONT))
    if terms.delivery_days > 1:
        yield from clause.find(phrase(_SOONER))
    credit = terms.payment_terms.removeprefix("net_")
    for patterns, days in ((_PAYMENT_TIME, credit), (_DELIVERY_TIME, str(terms.delivery_days))):
        for found in clause.find(phrase(*patterns)):
            if _days(clause, found) != days:
                yield found
    for name, option in terms.custom:
        label = re.escape(name).replace("_", " ")
        for found in clause.find(phrase(rf"{label} (?:of|is|at|for) #|# [a-z]+ {label}")):
            if not any(
                one.digits and one.digits in re.findall(r"[\d.]+", option)
                for one in clause.tokens[found]
            ):
                yield found


def _days(clause: Outline, found: slice) -> str:
    tokens = clause.tokens[found]
    digits = next((token.digits for token in tokens if token.digits), "1")
    unit = max(_DAYS_IN.get(token.text.removesuffix("s"), 1) for token in tokens)
    return str(int(digits) * unit) if digits.isdecimal() else digits.replace(",", "")


@lru_cache(maxsize=1024)
def _restatements(options: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
    phrases = []
    for name, option in options:
        value, label = _spaced(option), _spaced(name)
        if name == PAYMENT_TERMS:
            phrases.append(value)
        elif name == SHIPPING_OPTION:
            # "Free standard shipping" is more than a restatement.
            phrases.append(rf"(?<!free ){value}(?= {_CARRIAGE})")
        elif name != DELIVERY_DAYS:
            # The name is required, or one rate could be passed off as another.
            phrases += [rf"{label}:? (?:(?:of|at|is|to|for) )?{value}", rf"{value} {label}"]
    return re.compile(rf"(?<![\w.,])(?:{'|'.join(phrases)})(?![\w%]|[.,]\d)", re.I)


def _spaced(word: str) -> str:
    """A pattern in which 24_months may also be "24 months" or "24-month"."""
    return "[ _-]?".join(map(re.escape, word.split("_"))) + "?" * word.endswith("s")
