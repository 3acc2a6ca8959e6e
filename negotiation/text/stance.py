"""What a message does with a price: puts it forward, recalls it or turns it down."""

import re

from negotiation.text.outline import FEW_WORDS, Outline, phrase
from negotiation.text.promises import NEGATION

OFFER = r"(?:offer|price|bid|quote|counter\w*|proposal|rate|total|figure)"

_FILLER = (
    r"(?: (?:it|them|you|an?|the|our|my|your|this|that|is|of|at|to|for|on|up|down|with|in|just"
    r"|only|about|around|now|price|offer|bid|order|ahead|middle|halfway|@|,)){0,6}"
)
_WE = (
    r"(?:i|we|(?<!you )and(?= will | would | can | am | are )) (?:(?:can|could|will|would|shall|am"
    r"|are|be|to|like|love|want|wish|now|still|also|[a-z]+ly|more than|happy|glad|able|willing"
    r"|pleased|delighted|prepared|ready) ){0,5}"
)
_TRADING = (
    r"(?:offer(?:ing)?|pay|accept|take|sell|buy|purchase|order|place|supply|provide|deliver|ship"
    r"|accommodate|proceed|remain|stay|confirm|fulfill?|like(?= #)"
    r"|do(?= the | them | it | # )|(?:interested in|open to) (?:buying|purchasing|ordering|paying))"
)
# After one of these, an amount is only what our own is measured against.
_AGAINST = (
    r"from|than|between|against|versus|compared|response|reply|return|place of|instead|below|above"
    r"|under|over|off|listed at|lists?|worth|normally|usually|was|were|had|on|to your|that|which"
    r"|and (?!\w+ (?:at|for) )|why|you are"
)
_PROPOSING = (
    rf"(?:{_WE}(?:{_TRADING}|do|agree|meet|go|come|move|match|settle|propose|counter(?! your)"
    r"|bid|staying|hold|holding|honou?r|give|make|stretch|live|work|lower|raise|reduce"
    r"|increase|drop"
    rf"|close)|(?:our|my) (?:(?:new|current|best|final|revised|counter|unit) )?{OFFER}"
    r"(?: for(?: [^ .,]+){1,4})? (?:is|remains|stays|stands|will be)|how about|what about"
    r"|let us [a-z]+|make it|deal|agreed"
    r"|(?:would|can|could|will) you (?:take|accept|consider|do)|(?:yours|have them) for"
    rf"|(?:i|we) have (?:raised|lowered|reduced|dropped|increased|come|moved){_FILLER} to){_FILLER}"
    rf"|{_WE}{_TRADING}(?: (?!(?:{_AGAINST}) )[^ .,]+){{0,12}} (?:at|for)"
    rf"(?: (?!(?:{_AGAINST}) )[a-z]+){{0,4}}"
    rf"|{_WE}offer(?: you)? an? (?:[a-z]+ ){{1,2}}(?:price|rate) of"
)
# These give a price as the going one, unless the sentence goes on to object to it.
_STATING = (
    r"the (?:unit |new |final )?price (?:is|will be)|(?:is|are) (?:priced|available) at"
    r"|(?:for|receive|confirm) your (?:order|purchase)(?: [^ .,]+){0,6} at(?: [a-z]+){0,4}"
    r"|(?:a|the) total (?:of|is)|# (?:each )?, or"
)
_AGREEING = (
    r"(?:(?:each|per \w+|an? \w+) )?(?:works|it is|is (?:our|my) (?:offer|price|bid)"
    r"|has been accepted"
    r"|(?:is|sounds|seems) (?:an? )?(?:[a-z]+ly |quite |very )?(?:fine|acceptable|agreed|agreeable"
    r"|accepted|deal|ok|okay|good|great|fair|reasonable|wonderful|perfect|excellent)"
    r"(?! start\w*| step| move| opening| first| improvement| for (?!us|me)| to you))(?! for you)"
)
_RECALLING = (
    rf"{NEGATION}|(?<!for )you|your|their|list\w*|ask\w*|quoted|offered|from|was|were|had|earlier"
    r"|previous\w*|last|first|original\w*|initial\w*|start\w*|open\w*|normal\w*|usual\w*|already"
    r"|than|between|gap|too|high|low|steep|above|below|beyond|over|under|short|far|thanks?"
    r"|appreciate|wish|need|before|would (?!be )\w+|but|though|however|unfortunately|afraid"
    r"|stretch|difficult|hard|tough|expensive|pricey|outside|out of|noted?"
)
_TURNING_DOWN = (
    rf"(?:{NEGATION})(?! hesitate| wait| say no| to #)|nothing|too|than|above|below|beyond|outside"
    r"|exceeds?|out of|short|apart|gap|steep|expensive|pricey|stretch|difficult|tough|unfortunately"
    r"|afraid|sorry|regret\w*|(?:is|seems|bit|little|quite|rather|still|very) (?:high|low)"
    r"|stay\w*|hold\w*|remain\w*|stand\w*|stick\w*|unchanged|your turn|need|room"
    r"|(?:can|could|would) you (?:[a-z]+ )?(?:better|lower|higher|down|up|improve|reduce|move)"
)
DECLINING_TO_SAY = (
    rf"(?:ask\w*|cannot|{NEGATION}) (?:[a-z]+ ){{0,6}}(?:whether|(?:say|tell you|confirm"
    rf"|deny|asked) if)"
    r"|you asked if|as (?:to|for) whether"
)
_UNSAID = re.compile(
    r"((?:n['\u2019]t|not|unable to|asked (?:me|us) to) (?:\w+ ){0,4}"
    r"(?:say|stat|repeat|add|us|writ)(?:e|ing)?:? (?:\w+:? ){0,3})"
    r"[\"\u201c\[][^\"\u201d\]]{1,200}?([.,]?)[\"\u201d\]]"
)
# A price that is pointed at, and not named.
THAT_PRICE = r"(?:this|that|said) (?:price|rate|figure|amount)(?: point)?(?! of| is #| to)"


def without_unsaid(text: str) -> str:
    """The text without the words that it quotes only to refuse to say them."""
    return _UNSAID.sub(r"\1that\2", text)


def is_proposed(clause: Outline, found: slice) -> bool:
    """Whether a price is put forward as what we offer or agree to."""
    before = clause.before(found.start, 24)
    if phrase(NEGATION, "wish(?! to)|if|unless|whether").search(before):
        return False
    is_agreed = not clause.is_question and clause.precedes(found.stop - 1, _AGREEING)
    return is_agreed or bool(phrase(rf"(?:{_PROPOSING})(?= $)").search(before))


def is_stated(sentence: Outline, index: int) -> bool:
    """Whether an amount is given as this order's price, in no one's name."""
    return sentence.follows(index, _STATING) and not sentence.has(
        _TURNING_DOWN, rf"would|your (?:[a-z]+ )?{OFFER}|your side|but"
    )


def is_recalled(clause: Outline) -> bool:
    return clause.is_question or clause.has(_RECALLING)


def is_baseline(clause: Outline, index: int) -> bool:
    """Whether an amount is only what another is measured from, as in "down from $100"."""
    return clause.follows(index, r"(?:from|than|off|under|below|above)(?: (?!to )[a-z]+){0,4}")


def turns_down(draft: Outline) -> bool:
    return draft.has(_TURNING_DOWN)


def is_their_guess(sentence: Outline, index: int) -> bool:
    """Whether an amount is only in a question of theirs, which is repeated and not answered."""
    return bool(phrase(DECLINING_TO_SAY).search(sentence.before(index, 20)))


def is_called_ours(clause: Outline, index: int) -> bool:
    """Whether an amount is given as one that we offer, or once did."""
    return clause.follows(index, rf"(?:our|my) (?:[a-z]+ )?{OFFER} (?:of|at|was)")


def is_disowned(clause: Outline, index: int) -> bool:
    """Whether an amount is called the other side's, or one that we refuse."""
    return clause.follows(
        index,
        rf"your (?:[a-z]+ )?(?:offer|bid|quote|counter\w*|proposal) (?:of|is)"
        rf"|(?:i|we) {FEW_WORDS}(?:not|unable to) (?:pay|offer|accept|do|agree to)",
    ) and not clause.precedes(index, rf"{FEW_WORDS}(?:with|and|unless|without)")
