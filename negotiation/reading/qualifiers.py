"""The ways in which harmless words, put together, qualify an offer.

A negative, a preposition and a comparative can each make a condition of any words. So each counts
as one, except in the few forms in which it is known to be none. `#` is a figure.
"""

import re

from negotiation.reading.patterns import either, phrases

_NEGATIVE = phrases("not; no; never; nor; neither; nothing; unable")
_OFFER = either(
    r"that; this; it; (?:your|that|this|the) (?:\w+ )?(?:offer|price|bid|number|figure)"
)
_SO = "(?: (?:any|much|that|so|quite|really|very))*"
_GIVING_WAY = either(rf"""
    (?:do|accept|take|afford|manage|agree to|agree|swing|match|pay|make)(?: {_OFFER})?(?: work)?
    (?:go|come|do|move|budge|pay|sell|take|accept|afford)(?: it| them)?(?: for)?(?: down| up)?
""")
_FURTHER = either("low; high; lower; higher; far; further; less; more; better; much")
_ENOUGH = either("""
    work; enough; possible; ok; okay; acceptable; doable; feasible; workable; fair; reasonable
    realistic; good enough; bad; a problem; cut it
""")
_CANNOT = either("(?:can|could|will|would) not; (?:am|are) (?:not able|unable|not willing) to")
# Each runs to the end of its clause, so that nothing can be what it denies.
_ONLY_REFUSES = re.compile(
    either(rf"""
        ^no(?: (?:no|thanks|thank you|way|deal|chance|can do|sorry))*
        no (?:problem|prob|worries|rush|hurry|conditions?|strings(?: attached)?); why not
        deal or no deal
        (?:no|nothing|not a (?:penny|cent)) {_FURTHER}; not (?:bad|enough|a problem|a chance)
        (?:i|we|^but)(?: \w+ly| just)? {_CANNOT}(?: \w+ly)? {_GIVING_WAY}(?:{_SO} {_FURTHER})?
        {_OFFER}(?: \w+ly| just)? (?:is|does|will|would)(?: \w+ly| just| still)? not{_SO} {_ENOUGH}
        not (?:want to walk away|interested|mind|understand); no need for a human
    """)
    + r"(?: than (?:that|this))?(?: for (?:me|us|these|them))?(?: sorry| though| unfortunately)?$"
)
_WAIVER = phrases("no (?:extra )?charge for")

_THE = either("the; a; an; this; that; these; those; my; our; your; all; each")
_WHICH = either("best; final; fair; reasonable; firm; asking; list; listed; listing; counter; good")
_PRICE = either("price; offer; bid; quote; figure; number; deal; total; counteroffer; proposal")
_WHO = either("me; us; you; it; them; that; this; these; those; yours; mine; ours")
_PREPOSITION = phrases("for; with; on; in; at; by; from; per; of; between")
_KNOWN_OBJECT = re.compile(
    either(rf"""
        (?:(?:{_THE}|about|around|just|only|like|maybe|of) )*(?:#|ok|own)
        (?:{_THE} )?(?:{_WHICH} )?{_PRICE}; {_WHO}(?=$| (?:#|is|would|will|to|for|at|and|then))
        (?:both|each) of us; sure$; $
    """).join((" ?", r"(?!\S)"))
)
_THANKS = phrases(rf"(?:thanks|thank you)(?: \w+ much)? for (?:{_THE} )?\w+; (?:kind|sort) of(?= )")
_COMPARATIVE = phrases("higher; lower; cheaper; cheap; better")
_COMPARES_PRICES = phrases(rf"""
    {_COMPARATIVE.pattern}(?: (?:it|than|to|at|{_THE}|{_PRICE}))* #; # {_COMPARATIVE.pattern}
    (?:is|sounds|works|would be|do|to do|^even)(?: much| a bit| a little)? better
    a (?:better|higher|lower) {_PRICE}
""")
_RESTRICTS = phrases(r"""
    (?:not|only|just) (?:for|on|in|with|these|those|this|one|now); as (?:\w+ )?(?:is|are); not the
    for (?:one|both(?! of us)|now); not (?:\w+ )?(?:firm|final|confirmed|sure); with nothing
    # of (?:them|these|those); on (?:them|these|those)
    (?:they|these|those|one) (?:\w+ )?(?:are|is|have|do|were)(?! (?:all )?(?:yours|#|at #))
    (?:prices?|it) (?:may|might|will|could|can) ok$; price (?:is )?ok$; (?:is|are) (?:mine|ours)
    (?<!able )to be(?! #); (?:still|^) ?to (?:confirm|agree|settle|negotiate)
    (?:will|shall|can|could) (?:still )?(?:confirm|requote|decline|reject|refuse|correct)(?! #)
    (?:will|have to) (?:see|ask|think|consider|try)$; (?:like|as) (?:we|you) (?:said|agreed)
    stay(?! (?:at|with|firm|where)); ^[^#]*list(?:ed|ing)?[^#]*$
    and a (?:bit|little|tad|touch); own (?:only|too|also); (?<!# )(?<!each )only$
""")
# With no figure to soften, these put the offer itself in doubt.
_UNSURE = phrases("may; might; maybe; perhaps; probably; possibly")
_CHARGES_THE_READER = re.compile(
    r"(?:^|\b(?:and|but|so|then) )you (?!"
    + either(r"""
        (?:have )?(?:have|got)(?: yourself)? a deal; know; see; win; said; \w+ed; are (?:on|right)$
        (?:must be|are) (?:joking|kidding); (?:will )?(?:have to|need to|can) do better
        (?:will )?(?:have|need) to (?:go|come) (?:higher|lower|up|down)$
    """)
    + ")"
)


def denies_something(text: str) -> bool:
    """Whether a negative does more than turn down a price. `text` has no figure that it refuses."""
    return bool(_NEGATIVE.search(_ONLY_REFUSES.sub("", _WAIVER.sub("", text)).rpartition("#")[2]))


def has_a_negative(text: str) -> bool:
    return bool(_NEGATIVE.search(_WAIVER.sub("", text)))


def charges_the_reader(text: str) -> bool:
    return bool(_CHARGES_THE_READER.search(text))


def qualifies(text: str) -> bool:
    """`text` has "ok" for each harmless phrase, and "own" for each name of the item or a term."""
    text = _THANKS.sub("ok", text)
    if _RESTRICTS.search(text) or _COMPARATIVE.search(_COMPARES_PRICES.sub("", text)):
        return True
    if _UNSURE.search(text.rpartition("#")[2]):
        return True
    return not all(_KNOWN_OBJECT.match(text, one.end()) for one in _PREPOSITION.finditer(text))
