"""The words that may stand beside a price and change nothing about the deal.

This is an allow-list, so a word that it lacks costs a question and binds nobody. A word belongs in
`WORDS` only if no condition can be made of such words alone. One that is harmless
in some company only, as "take", "all" and "today" are, belongs in a phrase. `#` is a figure.
"""

import re

from negotiation.reading.extras import MONTH
from negotiation.reading.patterns import either, phrases, within


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _words("""
    a an the this that these those it its them they there here i me my mine we us our ours you your
    yours yourself am is are be been being was were do does did doing have has had got can could
    will would shall should may might ill id ive and or but so then though although however still to
    of for at on in with by from about around as than not no nor neither never just only even really
    very quite pretty rather way far bit little tad touch much any how what where which why now
    already also too maybe perhaps probably possibly simply actually definitely totally
    absolutely certainly honestly truly going gonna able unable because since given like kind kinda
    sort something anything one both somewhat slightly right please pls plz ever w such somewhere
    between enough nothing kindly per
""")

_BARGAINING = _words("""
    price prices priced pricing offer offers offered offering bid bids quote quoted requote counter
    counteroffer ask asked asking propose proposed proposal suggest suggested deal agreement figure
    figures number numbers amount list listed listing total overall altogether each ea apiece firm
    flat final finally best lowest highest low high lower higher cheap cheaper steep expensive
    pricey tight fair fairly reasonable reasonably realistic unrealistic appropriate acceptable
    unacceptable possible impossible doable feasible workable good great fine nice perfect excellent
    awesome fantastic wonderful cool lovely sweet better close closer tops max budget budgeting
    margin margins accept accepted accepting agree agreed agreeing agreeable decline reject refuse
    settle consider considering manage stretch afford swing match budge negotiate negotiable
    negotiating negotiation compromise concession gesture goodwill revised willing prepared ready
    happy glad pleased comfortable afraid sorry unfortunately sadly apologies think thinking thought
    feel believe guess suppose reckon hope hoping hoped wish mean meant say said saying wrote
    mentioned see understand know hear appreciate appreciated sound sounds seem seems works work
    suit suits helps stand stands holding staying sticking stay stick remains unchanged interested
    thanks thank thx cheers hi hello hey dear greetings sir madam team folks
    mate friend yes yeah yep yea yup ya ok okay k alright sure nope nah well oh ah hmm hm um wow
    haha lol anyway look listen correction typo instead halfway middle chance question joking
    kidding joke ridiculous insulting insult crazy painful tough hard difficult serious unfair
    unreasonable frustrating disappointed disappointing patience problem worries rush hurry urgent
    asap cents dollars dollar bucks usd confirm correct sold done bargain
    generous frankly realistically absolute ideally round try regards loss penny cent ceiling nicely
    bad compromising negotiations understandable interesting gotcha howdy pleasure fear overpriced
    pricy confused moving budging win prob flexible
""")
WORDS = _FILLER | _BARGAINING
OF_PRICES = _BARGAINING - {"ok", "each"}
# A condition most often follows the price, so a clause that does may use only these.
CLOSING = _words("""
    a the that this it is i am we are my our your you me us and but so then what how about do does
    can could would really very just still here there final best lowest highest firm fair good great
    price offer deal each please pls thanks thank thx cheers regards ok okay yes yeah no sorry
    afraid unfortunately flexible negotiable negotiate reasonable acceptable possible doable sound
    sounds work works suit think say hope agreed agree accept done sold tops max bargain happy of
    for with as low high have got unchanged stands too enough fine perfect sure honestly absolute
    will seems much compromise compromising not problem worries why
""")
# Harmless in a question that makes no move.
ASKING = _words("""
    who whose need needs needed want wants get give go going up down take pay tell more less big
    large many rate rates terms payment delivery days next happens happen name today exactly
""")

_ME = "(?:i|we)"
_GOODS = either("it; them; these; those; this; that; the (?:lot|order|set)")
_LINK = either("it; them; you; me; us; closer; like; only; to; at least; at; for; is; be; of; an?")
_TO_A_FIGURE = rf"(?= (?:(?:{_LINK}|about|around|with) ){{0,3}}#)"
_PRICE_VERB = either(r"""
    pay(?:ing)?; tak(?:e|ing); giv(?:e|ing); get; go; mak(?:e|es|ing); call; need; want(?:ed|ing)?
    meet; sell(?:ing)?; buy; purchase; put; hold; keep; charge; spend; land; move; push; sign
    close
    comes?; start; looking; supply(?: it| them)?(?= at); stomach; stump up; cough up;
    bump; costs?; trade; extend; let
""")
_SHIFT = either(r"""
    come; comes; coming; go; going; gone; went; move; moving; bring; get; put; knock; take; shave
    drop(?:ping)?; cut; rais(?:e|ing); reduc(?:e|ing); trim(?:med)?; round; push; bump; mark
    step; up
""")
_WHEN = either(r"""
    today; tonight; tomorrow; soon; quickly; this week; within # ?; (?:mon|tues|wednes|thurs|fri)day
    (?:the )?end of (?:the )?(?:day|week|month)
""")
_PAST = either(
    r"last (?:year|time|month|quarter|season|spring|order); earlier; previously; originally"
)
_INPUTS = either(r"costs?; prices?; wages?; expenses; margins?; inflation; rents?; energy; fuel")
# What has become dearer: one word of the writer's own, where it cannot be a conjunction.
_OURS = either("and; but; so; as; because; since; unfortunately; sadly; all; our; my; the; raw")
_LINKS = either(
    r"should; where\w*; whil\w+; lest; case; had; your; or; else; save; \w+(?:ing|wise)"
)
_MATERIAL = rf"(?:{_OURS} ){{0,4}}(?:(?!(?:{_LINKS}) )\w+ )?"
_RISEN = either(r"""
    (?:is|are|has|have)(?: all| both)?(?: gone)? up; went up; rose; (?:has|have) (?:risen|increased)
    increased; fell; (?:has|have) fallen; (?:is|are) (?:rising|high|higher|tight|thin)
""")
_LATELY = either(r"(?:this|last) (?:year|quarter|month|season); lately; recently")
_COLLEAGUE = "(?:(?:my|our|the) )?" + either(r"""
    finance; boss; manager; team; partner; board; owner; director; colleagues?; management; sales
    some ?one(?: in \w+)?; wife; husband
""")
_WHOM = f"(?: {_COLLEAGUE})?(?: first)?"
_WAY = "(?: (?:down|up|off))"
_TO_A_STEP = "(?: another| an extra)?(?= (?:(?:to|by|at|from|for|about|an even) ){0,2}#)"
_DEAL_VERB = either("go; going; gone; come; take; pay; sell; accept; do")
_FURTHER = either("low; high; lower; higher; far; further; less; more")
_BEYOND = either("below; above; under; over; past; beyond")
_LIMIT = either("costs?; range; reach; limit")
_ABLE = either(r"can; could; will; would; willing to; able to") + r"(?: not)?(?: \w+ly)?"
_PAPERS = either("paperwork; contract; po; order; invoice")
_AN_ANSWER = either("to (?:close|settle|finish) this; (?:an|your) answer")
_GREETING = either("hi; hello; hey; dear; thanks")
_CHARGES = either("shipping; freight; delivery; tax(?:es)?; vat; packing; packaging; everything")

# The whole of a clause that has the form of a condition, and asks for nothing but a yes.
COURTESY = phrases(rf"""
    if (?:that|this|it)(?: would| will)? (?:helps?|works?|suits?)(?: (?:for )?you)?
    if (?:that|this|it) (?:is|sounds|seems) (?:ok|okay|alright|fine|good|fair|acceptable|agreeable)
    if you(?: would)? (?:like|want|wish|prefer|agree|insist)(?: it| them)?$; if (?:at all )?possible
    if you are (?:still )?(?:interested|happy|ok|okay|willing); if you (?:can|could)$
    if {_ME} (?:must|have to|am honest|are honest)$; if (?:so|not|need be)$; if only(?= {_ME} )
    (?:let (?:me|us) know|tell me|see|wonder(?:ing)?) (?:if|when)$
    if you have (?:any )?(?:\w+ )?questions
""")

_DEGREE = either("any; much; that; so; too; quite; a little; a bit; as")
_PRICING = phrases(rf"""
    {_PRICE_VERB}{_TO_A_FIGURE}; {_PRICE_VERB} {_GOODS}(?: to (?:me|us|you))?(?= for #)
    {_SHIFT}(?: {_GOODS}| me| us| (?:the|my|our) price| (?:my|our) bid)?{_WAY}?{_TO_A_STEP}
    (?:come|go|going|move|bring it|get it) (?:down|up)(?! (?:here|there|to (?!#)))
    {_DEAL_VERB}(?: it| them)?(?: for)?(?: {_DEGREE})* {_FURTHER}(?= ?$| (?:than|as|on|for|#))
    (?:go|going|come|sell|anything|nothing|not|no|never|tied|much) {_BEYOND}
    (?:{_BEYOND}|out of|(?:more|less|lower) than) (?:my|our|your|what {_ME})(?: {_LIMIT})?
    (?:less|more)(?= than (?:#|that|{_ME} can)); (?<=# )(?:off|less|more|{_BEYOND})
    (?:less|more) (?:like|towards?|appropriate|reasonable|realistic|comfortable)
    not a (?:penny|cent) (?:less|more); (?:no|nothing) (?:less|more|lower|higher|further)$
    (?:most|least|furthest|minimum|all)(?: that)?(?= {_ME}(?: \w+ly)? (?:can|could|will|would|am))
    {_ABLE} (?:go|take|pay|give|spend|move|come|stomach)(?: you)?(?=$| (?:is|would|for|right)\b)
    (?:last|latest|new|first|opening|starting|original|previous|current) (?:offer|price|bid|quote)
    (?:last|new) (?:number|figure|word|email|message); bottom (?:line|dollar|price); rock bottom
    (?:my|our) (?:limit|floor|minimum|maximum)$; (?:at least|up to)(?= #); unit price
    (?:per|a|an|each|every) (?:unit|pop); a piece; (?<=# )unit; (?<=# )discount; discount(?= of #)
    (?:need|want) (?:a bit |a little )?more(?: than (?:that|this))?$; need you to(?= (?:come|go) up)
    (?:need|have) to(?= (?:come|go|do) (?:up|down|higher|lower|better))
    need(?= a (?:better|higher|lower) (?:price|offer))
    (?:the )?(?:whole|entire|full|complete) (?:order|lot|batch); the (?:lot|order|batch)
    for everything; for all(?: of them)?(?= ?$| #); invoice total; (?<=# )x(?= #)
    meet(?:ing)?(?: you| me| us)?(?: somewhere)? (?:half ?way|in the middle); half way
    middle ground; split(?:ting)? (?:the difference|it)(?: on everything)?; down the middle
""")
_HAGGLING = phrases(rf"""
    take it or leave it; {_ME}(?: will| would| can)? take (?:it|that|your offer)
    let {_GOODS} go; part with {_GOODS}; off your hands; (?:buy|purchase|sell) {_GOODS}
    let me(?= (?:offer|say|propose|suggest)); pushing it; (?:getting in touch|reaching out)
    lets; looks(?= (?:good|fine|fair|right|great|ok))
    price range; all together; good (?:luck|point)
    (?:looking|trying|want(?:ed)?|need) to(?= (?:pay|spend|sell|get|go|meet|offer) ); more than fair
    (?:seems|is)(?: like)? a lot$; not take that; room for; {_ME} will tell you what
    ^(?:good )?(?:morning|afternoon|evening); ^(?:once )?(?:again|more)$; ^once (?:again|more)
    (?:hi|hello|thanks|thank you) again; ^(?:offer |price )?confirmed$; (?<=your )interest$
    ^(?:(?:i|we) have (?:them|these) |(?:they are )?all |they are )?in stock$; let us talk$
    open to (?:talk|talking|offers|discussion); for the (?:delay|wait)$
    give (?:me|us) (?:a|one|a few|a couple of) (?:sec|second|minute|moment)s?$
    let us; let (?:me|us) know; tell you what; go ahead; go on; all right; of course; thanks a lot
    (?:make|strike|close|seal|reach|call it|get) (?:a|the|this|it a) deal(?: today)?
    (?:make|get) (?:it|this|that) (?:work|happen|done); (?:get|wrap) (?:this|it)(?: wrapped)? up
    shake (?:on it|hands|your hand); go with (?:that|your); (?:make|scratch) that; live with
    on (?:my|our|your) (?:end|side); not mind; in mind; have a (?:good|nice|great) (?:day|one|week)
    (?:do|doing) business; (?:stay|work|working) with you; keep your business; just for you
    where {_ME} (?:need to be|need to land|come out); sharpen (?:the|my|our) pencils?
    to be (?:honest|fair|frank|clear); (?:best|can do|can offer|can offer you) today$
    (?:los(?:e|ing)|make no|not make(?: any)?) money(?: on (?:each|every) \w+)?
    giving {_GOODS} away; out of the question; hands are tied; cut it$; (?:miles|far) apart
    {_ME}(?: will| would)?(?: have to)? walk(?: away)?; not want to walk away; one more try
    (?:{_ME} (?:will|can) )?send(?: over| me| us| you)? the {_PAPERS}(?: today| over)?
    (?<!if ){_ME} (?:need|want|would like) {_AN_ANSWER}(?: by)? {_WHEN}
    no (?:conditions?|strings(?: attached)?); no need for a human; ^{_GREETING} name
    (?<=for the )(?:information|info|update|reply|call); (?<=for your )(?:time|reply|message)
""")
_REASONS = phrases(rf"""
    {_ME} (?:have )?(?:talked|spoke|spoken|checked|ran it) (?:to|with|past|by) {_COLLEAGUE}
    (?:in )?{_PAST}{within(3)}(?:paid|was|were|sold|charged)(?= #)
    (?:paid|sold|charged|said|was){within(3)}# {_PAST}; this (?:year|time)(?= {_ME} )
    (?:normally|usually) (?:charge|pay|sell|go)(?= #| for #)
    (?:another|other|your) (?:supplier|vendor|mill|buyer|competitor)s?(?= (?:quoted|offered|is at))
    cover (?:my|our) costs?; (?:my|our) costs?(?= (?:is|are) #)
    ^{_MATERIAL}{_INPUTS} {_RISEN}(?: by)?(?: #| a lot| sharply)?(?: {_LATELY})?$
    ^{_MATERIAL}{_RISEN}(?: by)? #(?: {_LATELY})?$; ^since (?:last \w+|{MONTH})$
""")
# In this order, since a reason is known by its whole clause.
HARMLESS = (_REASONS, _HAGGLING, _PRICING)

# Harmless where the order has no shipping charge that the writer could mean to be rid of.
ALL_IN = phrases(rf"""
    (?<!not )(?:includ(?:ing|es)|incl|free|no (?:extra )?charge for) {_CHARGES}(?: and {_CHARGES})?
    {_CHARGES}(?: is)? (?:included|as before|as usual); all in; all inclusive
    (?<=# )(?:each )?(?:delivered|landed)
""")
# Harmless where no move is made. Beside a price it means that the price is not yet firm.
STALLING = phrases(rf"""
    {_ME}(?: will)?(?: need to| have to)? (?:check|think|ask|speak|talk)(?: (?:to|with))?{_WHOM}
    let me (?:think|check|see|ask)(?: about it| it over)?; get back to you; one (?:second|moment)
""")

# These go with a figure that the reader has made a term of.
TIMING = phrases(r"""
    deliver(?:y|ed)?; ship(?:ped|ping)?; lead time; arrives?; dispatch; turnaround; within; takes?
    pay(?:ment|ing)?; paid; credit; terms; net; want; need; give
""")
RATES = phrases(r"""
    rates?; allowance; across the board; all (?:#|rates); everything; give; keep; move; want; need
    cut; lower; raise; reduce; drop
""")
QUANTITIES = phrases("in stock; min(?:imum)?; order; moq; take; buy; all")
# With no deal to compare it with, "per pallet" only names the unit.
ANY_UNIT = phrases(r"(?<=# )(?:per|an?) \w+")

_PACKS = ("set", "pair", "pack", "box", "case", "kit")
_NAMED = re.compile(r"^((?:[Hh]i|[Hh]ello|[Hh]ey|[Dd]ear|[Tt]hanks),? )[A-Z][a-z]+(?= ?[,.!]|$)")


def units_of(item: str) -> re.Pattern[str]:
    """A price per piece is no price per set, nor the other way round."""
    packs = [one for one in _PACKS if re.search(rf"\b{one}(?:e?s)?\b", item.lower())]
    units = "|".join(packs or ["piece", "pc", "item", *([] if item else ["set", "pair"])])
    return phrases(f"(?:per|a|an|each|every) (?:{units}); (?<=# )(?:{units})")


def without_a_name(sentence: str) -> str:
    """A greeting with the word "name" in place of whom it greets."""
    return _NAMED.sub(lambda found: f"{found[1].replace(',', '')}name", sentence)
