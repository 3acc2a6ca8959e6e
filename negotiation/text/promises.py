"""Words that give what the offer does not. A draft may restate its offer's terms, and add none.

Only what the speaker affirms is a promise. A question, a request and a refusal are none.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from negotiation.text.facts import Facts
from negotiation.text.outline import FEW_WORDS, Outline, masked, phrase
from protocol.money import minor_per_unit
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.rulebook import BUYER
from protocol.terms import PREPAID, Terms

_CARRIAGE = r"(?:shipping|freight|delivery|transport|carriage|postage|handling)"
_SENDING = (
    r"(?:ship|ships|shipping|shipped|shipment|deliver|delivers|delivery|delivered|arrives?"
    r"|dispatch|dispatched|lead time|turnaround|(?:have|get) (?:them|it|these|the [a-z]+)"
    r"|at your door|with you)"
)
_PAYING = r"(?:pay|pays|paying|payment|payable|invoice|settle|credit)"
_PERIOD = r"(?:(?:#|an?|one) (?:business |working |calendar )?(?:day|week|month)s?)"
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_NEAR = r"(?:(?!and |pay|deliver|ship|valid )[^ .,#]+ ){0,5}"

NEGATION = (
    r"not(?! only| a problem| worry)|no(?! problem| worries| doubt| ,| \.)|never|nor|neither"
    r"|unable|unwilling|without|impossible|declin\w+|refus\w+|reject\w*|rather than|instead of"
)
_CONDITION = r"if|unless|whether|provided|once|when|until|before|assuming|should you"
_WISH = (
    r"need|needs|wants?|wanted|ask\w*|request\w*|hop(?:e|es|ed|ing)|prefer\w*|requires?|wish\w*"
    r"|(?:would|really) (?:like|love|appreciate|welcome|expect)|looking for|mention\w*|please"
    r"|as for|regarding|about|understand|thanks? (?:you )?for"
)
_OTHERS = (
    r"they (?:offer|includ|giv|thr)\w+|others?|another (?:supplier|vendor|seller|buyer|company"
    r"|firm|quote|offer)|competit\w+|rivals?|elsewhere|your (?:offer|quote|proposal|terms)"
    r"|you (?:(?:can|could|would|to) )?(?:offer|includ|throw|giv|add|ship|deliver|cover|waiv"
    r"|provid|propos|suggest|said|extend)\w*"
)
_DISOWNED = re.compile(
    rf" {FEW_WORDS}(?:(?:is|are|was|does|do|will|would|can) (?:[a-z]+ly |just )?not"
    r"|not (?:included|available|possible|part)|(?:is|are) (?:extra|separate|out of|off the|beyond)"
    r"|would (?:help|be|make)|(?:is|are) (?:important|essential|a must|required|too)|matters?) "
)
# In form a question or a wish, but it puts something on the table.
_OFFERING = (
    r"(?:how about|what if|shall|suppose|can|could) (?:i|we)(?! get| have| ask| discuss| not)"
    r"|(?:i|we) (?:would like|want) to (?:offer|give|add|include|throw)|please (?:note|enjoy)"
)
# What follows a condition is stated, even with no comma between them.
_CONDITION_MET = re.compile(r" (?:if|once|when) (?:[^ ]+ ){2,}?(?=(?:i|we) (?:will|can) )")

_EXTRAS = (
    r"(?<!feel )(?<!am )(?<!are you )"
    rf"(?<!smoke )(?<!pet )(?<!hassle )(?<!rust )(?<!scratch )free(?! to "
    rf"| of (?!charge)| from | time | up | (?:[a-z]+ )?{_CARRIAGE})",
    r"complimentary|gratis|waiv\w+|refund\w*|rebates?|vouchers?|coupons?|store credit|money back",
    r"warrant(?:y|ies)|(?:years?|months?|lifetime|satisfaction|full|with a) guarantee",
    rf"at no {FEW_WORDS}(?:charge|cost)|on the house|thr(?:ow|owing) (?:[^ .]+ ){{0,2}}in",
    rf"(?:add|give|send|includ\w+|provide|with|plus) {FEW_WORDS}(?:spares|samples?|installation"
    r"|insurance|training|bonus|gift|extra (?:units?|@)|# extra)",
    r"(?:will|can) (?:also )?(?:replace|install|insure|expedite|upgrade)",
    rf"also (?:offer|give) {FEW_WORDS}discounts?|(?:additional|extra) {FEW_WORDS}discount"
    r"|(?:discount|off) on top|(?:is|at) half price|and an? # percent discount",
    r"will (?:re ?order|(?:order|buy) again)",
    r"(?:will|can) (?:take|buy) \w+ back(?! to (?:my|our|the) )",
    r"you (?:can|may) return|(?:accept|easy|with) returns|exclusivity",
    rf"(?:priority|express|expedited|rush|overnight|faster|earlier|(?:next|same) day) {_CARRIAGE}",
    rf"(?:discount|off|credit|better price) {FEW_WORDS}(?:next|future|later) (?:order|purchase)s?",
    rf"(?:commit|promise|guarantee) {FEW_WORDS}(?:ordering|buying|(?:future|repeat|more) \w+)",
    r"pay (?:us |me )?(?:later|when(?:ever)? you|in instal+ments)|(?:more time|longer) to pay",
    r"(?:extended|longer|deferred) payment|extend (?:the |your )?payment",
)
_CARRIAGE_IS = rf"{_CARRIAGE} (?:(?:and \w+|costs?|is|are|will|be|all|also|comes) ){{0,3}}"
_THE_CARRIAGE = rf"(?:the |all |your )?(?:cost of )?{_CARRIAGE}(?! in | within )"
# True of the total, though not of the unit price.
_CARRIAGE_INCLUDED = rf"{_CARRIAGE_IS}(?:included|covered)|includ\w+ {_THE_CARRIAGE}"
# True of the buyer, though not of the supplier.
_CARRIAGE_BORNE = rf"(?:cover|absorb|take care of|pick up|pay|pay for|eat) {_THE_CARRIAGE}"
_FREE_CARRIAGE = (
    rf"free (?:[a-z]+ )?{_CARRIAGE}|(?:ship|deliver) {FEW_WORDS}free",
    rf"{_CARRIAGE_IS}(?:free|on us|on me)",
    r"(?:envio|livraison|versand|spedizione|frete) (?:gratui?t\w*|kostenlos)",
    r"kostenlose[rn]? (?:versand|lieferung)",
    rf"no (?:[a-z]+ )?{_CARRIAGE} (?:charge|fee|cost)s?",
    rf"(?:no|not) (?:extra )?(?:charge|fee) {FEW_WORDS}{_CARRIAGE}",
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
    r"(?:(?:will|can|could|to) (?:[a-z]+ )?(?:ship|deliver|arrive|get (?:them|it) to you)|delivery"
    rf"|delivered) {FEW_WORDS}(?:today|tonight|tomorrow|overnight|this week|next week)"
)


def without_own_terms(draft: str, terms: Terms | None) -> str:
    """The draft with each exact restatement masked, such as "net 30"."""
    return masked(_restatements(tuple(terms.options.items())), draft) if terms else draft


def is_affirmed(clause: Outline, found: slice) -> bool:
    """Whether the speaker states these words, and does not deny, suppose, want or ask them."""
    before = _CONDITION_MET.sub(" ", clause.before(found.start))
    if phrase(_OFFERING).search(before):
        return True
    return not (
        clause.is_question
        or phrase(NEGATION, _CONDITION, _WISH, _OTHERS).search(before)
        or _DISOWNED.match(clause.onward(found.stop))
    )


def promises(outline: Outline, facts: Facts) -> Iterator[tuple[int, int]]:
    """Where a draft gives what the offer lacks. Ask this of one `without_own_terms`."""
    terms = facts.terms
    for sentence in outline.sentences:
        carriage = _untrue_of_carriage(sentence, facts)
        for clause in sentence.clauses:
            claims = [*clause.find(phrase(*carriage))] if carriage else []
            # Where shipping costs nothing, it may be called free in any words.
            if carriage or not (clause.has(_CARRIAGE) and clause.has("free|at no")):
                claims += _extras(clause, terms)
            claims += _other_terms(clause, terms) if terms else ()
            yield from (clause.place(found) for found in claims if is_affirmed(clause, found))


def _untrue_of_carriage(sentence: Outline, facts: Facts) -> list[str]:
    terms = facts.terms
    if terms and not terms.shipping_minor:
        return []
    total = terms and Decimal(terms.total_minor) / minor_per_unit(facts.currency)
    figures = [token.digits.replace(",", "") for token in sentence.tokens]
    has_total = any(re.fullmatch(r"\d+(\.\d+)?", one) and Decimal(one) == total for one in figures)
    untrue = list(_FREE_CARRIAGE)
    if not (has_total or sentence.has("total")):
        untrue.append(_CARRIAGE_INCLUDED)
    return untrue if facts.side is BUYER else [*untrue, _CARRIAGE_BORNE]


def _extras(clause: Outline, terms: Terms | None) -> Iterator[slice]:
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
