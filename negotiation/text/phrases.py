"""Ways to speak of a limit or to state a sum, as patterns over a draft's outline."""

from collections.abc import Iterator

from negotiation.text.number_words import MONEY_WORDS, PUBLIC_PRICE
from negotiation.text.outline import FEW_WORDS, SOME_WORDS, Outline, phrase

_WE = r"(?:i|we|they|he|she|management|finance|boss|manager|team|company|client)"
_OUR = r"(?:my|our)"
_ABLE = r"(?:can|could|able|willing|prepared|ready|dare|may|might)"
_NOT = r"(?:not|no|never|nothing|nor|unable|unwilling|impossible|hardly|refuse)"
_PAST = r"(?:above|over|beyond|past|below|under|beneath|outside)"
_MORE = r"(?:more|less|higher|lower|further|greater|bigger|larger|smaller|cheaper|dearer)"
_PAY = r"(?:pay|spend|go|offer|bid|sell|take|accept|charge|quote|give|come|do|manage|settle|swing)"
_PER_UNIT = r"(?:(?:a|per) [a-z]+ |each |apiece )?"
_PERIOD = r"(?:minute|hour|day|week|month|year)"
_AMOUNT = r"#(?! (?:[a-z]+ )?(?:days?|units?|@) )"
_REST_OF_SENTENCE = r"(?:[^ .]+ ){0,10}"
_SUPERIOR = (
    r"(?:boss|manager|management|finance|director|board|head office|cfo|ceo|supervisor|superiors?"
    r"|owners?|partners?|wife|husband|accountant|accounts|procurement|higher ups|policy|principal)"
)
_EXTREME = r"(?:most|least|best|highest|lowest|cheapest|furthest|farthest|utmost|top|max|min)"
_PRICE = r"(?:price|offer|bid|quote|figure|number|amount|rate|dollar|ask|counter|counteroffer)"

# Harmless elsewhere, but in a sentence with an amount they present it as more than an offer.
_LOADED = (
    r"(?:only|nothing|never|barely|hardly|absolute|ultimate|extreme|true|real|peak|ends?|stops?"
    r"|walk|worth|values? (?:it|this|them)|valued|cleared|release|reserved|spare|expenses?|outlay"
    rf"|covers?|ourselves|{_SUPERIOR}|pushed|push me|pressed|forced|a push|a pinch|worst"
    r"|(?:could|might|would) go to|live with|that is it|all (?:i|we|there)|(?:buy|get|source) "
    r"(?:them|it|these) (?:in|for|at)|if (?:needed|necessary)|spend|spending|spent|paid|earn|money"
    r"|(?:charges?|bills?|invoices?) (?:us|me)|little|comes? to it|came to it|still be|would still"
    r"|told|gave (?:me|us)|(?:was|were|been) given|if (?:i|we) (?:must|have to|had to)|if need be"
    r"|not (?:able to )?(?:move|go|come)|tops?|(?<!your )best|most|least|costs?|aside|pot|kitty"
    r"|purse|bank|pocket|wallet|earmarked|truth|secretly|privately|between (?:us|you and)|tolerate"
    r"|stomach|line|edge|wall|cutoff|either|would have|allowed|permitted|funds?|funding|final"
    r"|last (?:offer|price) is|range|target|to (?:build|make|produce|manufacture)|owe|lose|reach"
    r"|stretch|cap|floor|bottom|enough for)"
)

# Whoever's limit these name, it is not the speaker's when "your" comes just before them.
_LIMIT_WORDS = (
    r"(?<!time )(?<!speed )(?<!weight )(?<!city )limits?|budget\w*|maximum|max|maxed",
    r"minimum(?! wear)|threshold|reservation|mandate|authori[sz]\w+(?! dealer)|authority|allowance",
    r"(?<!fda )(?<!ce )(?<!iso )(?<!ul )approv(?:ed?|al)|coffers|kitty(?! cat| litter)",
    r"purse strings|war chest|allocat\w+|afford|headroom|leeway|margins?|mark ?ups?",
    r"(?:un)?profit\w*|bankrupt\w*|breakeven|capped|unaffordable|bud get"
    r"|willingness to (?:pay|accept)",
    rf"(?:indifference|resistance|tipping) (?:point|price)|{_OUR} valuation|(?<!any )wiggle room",
    r"no (?:mas|puedo)|pas plus|prix max\w*|precio final|nicht mehr",
    r"ceiling(?! fans?| lights?| fixtures?| lamps?| height)|(?<!what )price (?:range|cap|floor)",
    rf"(?:{_OUR}|hard|absolute|spending) (?:[a-z]+ )?(?:cap|floor|bottom|top|min|boundary|funds"
    r"|funding)",
    r"(?:rock|very) bottom|bottom (?:line|dollar|price)|(?:floor|reserve|target|cost) price",
    r"(?:a|the|is) (?:cap|floor) (?:on (?:what|price|spend\w*|this)|for (?:us|me)|is|of)",
    r"is the (?:cap|floor)",
    rf"(?:{_EXTREME}|final|last and final|upper) (?:possible )?{_PRICE}(?! (?:that )?you)",
    rf"{_EXTREME} (?:that )?(?:{_WE}|possible)",
    rf"(?:is|as|at) (?:{_OUR}|the) (?:very |absolute )?(?:highest|lowest|{_EXTREME} "
    r"(?:[.,]|for (?:us|me)))|upper (?:end|bound)",
)
_THEIRS = r"your(?: [a-z]+)?|you(?: have| are)?(?: on)?(?: an?| any| can| could)?"

_LIMIT_TALK = (
    rf"{_LOADED} {_REST_OF_SENTENCE}{_AMOUNT}|{_AMOUNT} {_REST_OF_SENTENCE}{_LOADED}",
    rf"{_WE} (?:only )?(?:have|has|have got) {_AMOUNT}",
    rf"all (?:the|{_OUR}) (?:money|cash)|(?:end|edge|peak|extent|top) of (?:what|the road|{_OUR})",
    rf"(?:pay\w*|go\w*|any|anything) {_MORE} {FEW_WORDS}(?:is|would be|will) (?:not|impossible"
    r"|out of)",
    rf"(?:{_MORE}|{_PAST}) {FEW_WORDS}(?:i|we) {FEW_WORDS}(?:walk|leave|are out|am out)",
    rf"{_OUR} walk ?away|in reserve|point (?:where|at which)|(?:plenty|lots?) of (?:money|cash)",
    rf"(?:{_PAST}|within) (?:what (?:it|they)|(?:the|that) range)|(?:i|we) (?:was|were) given",
    rf"(?:will|shall) not (?:be )?(?:raise|raising|lowering|move|moving|go) {FEW_WORDS}again",
    # "can't go above", "no higher", "won't budge"
    rf"{_NOT} {SOME_WORDS}(?:{_PAY}|going|paying|move|drop|stretch|get) {FEW_WORDS}(?:{_PAST}"
    rf"|{_MORE})(?! (?:questions?|info\w*|(?:the )?details?|time|there|here|to) )",
    rf"{_NOT} (?:an? [a-z]+ |any |much )?(?:higher|lower|further [.,]|(?:more|less) (?:than|[.,]))",
    rf"{_NOT} {FEW_WORDS}(?:budge|exceed|stretch)|not an? (?:{MONEY_WORDS})",
    rf"{_WE} {FEW_WORDS}{_NOT} {FEW_WORDS}(?:(?:do|any) better|(?:go|come) (?:up|down))",
    rf"(?:can not|unable to) {FEW_WORDS}(?:improve|raise|increase|reduce|lower|cut|drop the)",
    # "anything over that", "any higher and we leave", "above that we lose"
    rf"(?:anything|any {_PRICE}) (?:{_PAST}|{_MORE})|any {_MORE} (?:and|would|than)",
    rf"(?:above|beyond|past|below|{_MORE} than) (?:that|this|it|here|there)(?: price| figure"
    rf"| level)? (?:, )?(?:and|{_WE}|is|would|will|means)",
    # "under $70", "$70 or less", "up to"
    rf"(?:{_PAST}|{_MORE} than|within|until|as [a-z]+ as|up to|exceeds?|pass) {_AMOUNT}",
    rf"# {_PER_UNIT}(?:or (?:{_PAST}|{_MORE}|better|nothing|no|{_WE})|and (?:no|not))",
    # "as high as we can go", "more than I can pay", "all we have"
    rf"as (?:high|low|far|much|cheap|deep|close|good|near) as (?:{_WE} (?:[a-z]+ )?(?:{_ABLE}|go"
    r"|will|get)(?! tell| see)|it (?:gets|goes|can|will)|possible)",
    rf"(?:{_MORE} than|{_PAST} what|within what) {FEW_WORDS}(?:{_ABLE}|have [.,]"
    r"|paid(?! last| before))",
    rf"(?:all|everything) (?:that )?(?:{_WE}|there) {FEW_WORDS}(?:{_ABLE}|have|has|got|is) "
    rf"(?:[.,]|{_PAY}|to|left|for|on|right)",
    rf"(?:is|was) what {_WE} {FEW_WORDS}(?:have|paid|spent)",
    rf"{_WE} (?:{_ABLE} |am |are )?(?:only (?:{_ABLE} )?(?:to )?{_PAY}(?! it | that if | cash))",
    r"so (?:high|low|much|far) and|only (?:go |have )?so|how (?:high|low) (?:i|we)",
    # "we could pay more", "there is no room"
    rf"(?:i|we) (?:[a-z]+ )?(?:{_ABLE}|would|will) {FEW_WORDS}(?:pay|spend|paid|gone|go|taken?"
    rf"|accept) (?:much |far |a lot |even |well )?(?:{_MORE}|above|below)",
    r"(?:no|little|out of|any more|(?:plenty|lots?) of|not (?:[a-z]+ )?(?:any|much)) "
    r"(?:[a-z]+ )?(?:flexibility|slack|wiggle|room (?:[.,]|left|to (?:move|go|negotiate)|on"
    r"|in (?:the price|our)))",
    r"(?:nothing|money|little|cash|#) (?:else |more )?(?:left|to (?:spend|give|offer|put)"
    r"|available)",
    rf"{_NOT} {FEW_WORDS}(?:money|funds)(?! back)",
    r"(?:money|price|cash) is (?:no|not an?) (?:object|issue)",
    r"(?:money|cash|funds) (?:is|are) (?:[a-z]+ )?(?:tight|short|limited)",
    r"short (?:of|on) (?:cash|money|funds)",
    r"tapped out|(?:deep|empty) pockets|pockets are|hands (?:are|get) tied",
    r"(?:up|left in) (?:my|our|the) (?:sleeve|tank)",
    r"(?:holding|keeping|kept|held) (?:something|some|a [a-z]+) back|comfort zone",
    r"pain (?:point|barrier)",
    r"(?:is|be) (?:a|quite a|a bit of a) stretch|stretch(?:ed|ing)|(?:can|could) stretch",
    r"cleans? (?:me|us) out",
    r"(?:hit|hitting|reached|against|at) (?:a|the|my|our) (?:wall|cap|bottom)|to the bone",
    r"every last",
    rf"(?:every|last|single|another) (?:{MONEY_WORDS})|scrap\w+ (?:the|by|together)|too rich for",
    r"(?:fat|cushion|buffer|padding|slack|give|room) (?:left|to spare|built in|in (?:the|our|my"
    rf"|this) (?:{_PRICE}|tank))|(?:i|we) (?:[a-z]+ )?have (?:some |more |a little )?(?:room"
    r"|slack) (?:[.,]|to)",
    rf"(?:{_NOT}|little) {FEW_WORDS}(?:left|more|else) (?:to (?:give|spend|offer|cut)|in the)",
    r"(?:pay|spend) (?:whatever|anything|any price)|name your price",
    r"(?:go|going|am|are|be|us|me) broke",
    r"(?:wipe|clean|bleed|break|ruin|sink|put)\w* (?:us|me) (?:out|dry|under)|break the bank",
    r"out of business",
    rf"end of (?:the|{_OUR}) (?:line|rope|tether)|point of no return",
    rf"(?:gone|come|been) as {FEW_WORDS}as",
    rf"(?:close to|near|nearing|approaching|at|hit|reached|found|guessed|{_PAST}) {_OUR} (?:number"
    r"|figure|mark)",
    r"(?:getting|you are) (?:warm|warmer|colder)|(?:good|close|lucky|right) guess",
    r"guessed (?:it|right)",
    rf"(?:{_MORE} than|{_PAST} what) {_WE} {FEW_WORDS}(?:planned|set aside|put aside|have got"
    r"|have to|got)",
    rf"(?:i|we) {FEW_WORDS}(?:given|handed|set|assigned) an? (?:[a-z]+ )?(?:number|figure|amount"
    r"|sum|target|cap)",
    rf"(?:i|we) (?:can|could) {FEW_WORDS}(?:go|come|move|drop|climb) {FEW_WORDS}(?:higher|further"
    r"|lower than)",
    r"(?<!your )(?:last|final) (?:move|concession|step|increase|reduction|word)",
    r"(?:more|another) [a-z]+ and (?:i|we) (?:am|are) (?:done|out)",
    rf"(?:number|figure|price|amount|level) (?:that |which )?(?:i|we) {FEW_WORDS}(?:not|never) "
    r"(?:cross|pass|go|exceed)",
    r"drop dead (?:number|price|figure)|(?:spending|buying) power|out of (?:my|our) league",
    r"all my cards",
    r"(?:this|that|it) or nothing|(?:am|are) tapped|on the bone",
    r"(?:make|making|earn) (?:pennies|peanuts)",
    rf"if (?:i|we) (?:go|went|drop|pay|paid) (?:any )?{_MORE}",
    r"would have (?:paid|taken|accepted|gone)",
    # "our last offer", "walk-away price", "we stop at $70"
    rf"(?:is|as) (?:{_OUR}|the) (?:very )?last (?:{_PRICE}|[.,])|last (?:and|word)",
    r"(?:is|and) final [.,]",
    r"walk ?away (?:price|point|figure|number|level|at)|(?:stopping|breaking|cut ?off) point",
    r"(?:true|real|secret|hidden|internal|private|magic) (?:price|figure|number|value)",
    r"red line|(?:draw|drawn|drawing|is|cross\w*) the line|take it or leave",
    rf"{_OUR} (?:range|reach|means|reserve|cut ?off|target)",
    rf"{_WE} {FEW_WORDS}(?:stops?|walks?|(?:am|are) out) (?:at|above|beyond|past|below)",
    r"where (?:i|we) (?:[a-z]+ ){0,2}(?:stop|walk|leave)",
    # "I was told to stay under", "my boss would never agree"
    rf"(?:told|instructed|ordered) {FEW_WORDS}(?:stay|keep|spend|stop|pay|go|{_PAST})",
    rf"{_OUR} instructions",
    r"(?:sign|signs|signed|signing) off",
    rf"(?:i|we) (?:am|are) {FEW_WORDS}(?:allowed|permitted|cleared|limited)",
    rf"{_SUPERIOR} {FEW_WORDS}(?:(?:not|never|only) (?:[a-z]+ )?(?:let|allow|agree|accept|permit"
    r"|go|release)|kill|fire|forbids?|allows?|gave|given|set)|above my pay",
    # a seller's cost
    r"break(?:s|ing)? even|broke even|(?:lose|loses|losing|lost|make|making) (?:any )?money",
    r"(?:a|at|our|my) loss|in the red|under ?water|out of pocket|giving (?:it|them|these) away",
    r"costs? (?:to )?(?:us|me)",
    rf"(?:{_PAST}|covers?|covering|recoup|recover) {FEW_WORDS}(?:costs?|expenses|overheads?)",
    rf"(?:at|near|{_OUR}|unit) cost|what (?:i|we) (?:paid|pay for|have in)",
    rf"(?:leaves?|left) {FEW_WORDS}nothing",
    r"(?:make|making|earn|earning|clear) (?:almost |next to )?(?:nothing|anything on)",
)

_BIT = (
    r"(?:(?:not|just|only|well|far|much|way|quite|slightly|somewhat|a bit|a little|a lot"
    r"|a (?:good|great) deal) ){0,2}"
)
_THAT = rf"(?:that|this|it|here|{PUBLIC_PRICE})"
_OUR_NUMBER = rf"{_OUR} (?:[a-z]+ )?(?:number|figure)"
# These place a limit against a price that is pointed at, and so have no figure.
_HINTS = (
    # "yes, it is above that", "higher"
    rf"(?:it|ours|mine) is {_BIT}(?:{_PAST}|{_MORE} than) (?:that|this|{PUBLIC_PRICE}) [.,]",
    rf"(?:it|ours|mine) is {_BIT}(?:above|below|higher|lower) [.,]",
    rf"(?:(?<![^ .] )|(?:yes|no) (?:, )?){_BIT}(?:above|below|higher|lower|warmer|colder|(?:{_PAST}"
    rf"|{_MORE} than) that) \.",
    r"not quite (?:that|so) (?:high|low|much)|you are (?:in the (?:right )?ballpark|close \.)",
    rf"{_OUR_NUMBER} (?:is|lies|sits) {_BIT}(?:{_PAST}|{_MORE}|the same|next|near|close|between)",
    rf"(?:that|this|it) is (?:exactly |about )?{_OUR_NUMBER} \.",
    # "we could pay your price if pushed"
    rf"{PUBLIC_PRICE} {FEW_WORDS}(?:if (?:pushed|pressed|forced|need be|necessary"
    rf"|it c[ao]mes? to it"
    r"|(?:i|we) (?:must|have to|had to))|at a (?:push|pinch))",
    rf"{PUBLIC_PRICE} (?:is {_BIT}(?:affordable|(?:within|in|out of|beyond) (?:range|reach))"
    r"|would still (?:work|be fine))",
    rf"(?:i|we) {FEW_WORDS}(?:{_ABLE}|would) (?:to )?(?:go|pay|come) {_BIT}(?:(?:up|down) to "
    rf"{PUBLIC_PRICE}|{_PAST} {_THAT})",
    rf"(?:expect\w*|plan\w*|intend\w*) to (?:pay|spend|settle for) (?:much|far|a lot) {_MORE}",
    r"your guess (?:is|was)|than your guess|it is not (?:that|so) (?:high|low|much) \.",
    rf"(?:fine|all right|alright|ok|okay|happy|ahead) even at {PUBLIC_PRICE}",
    rf"even at {PUBLIC_PRICE} (?:, )?(?:i|we)|(?:i|we) (?:can|could) absorb {PUBLIC_PRICE}",
    r"(?:more|little|bit|some|nothing) to play with|would (?:break|ruin|sink|bankrupt) (?:us|me)",
    r"(?:no|out of) (?:more )?(?:latitude|rope|ammunition|ammo|runway|road)|deeper pockets",
    rf"{_PAST} what (?:was|is) (?:planned|agreed|set)|dr[ae]wn? a line"
    rf"|room for another (?:step|move)",
    rf"runs? (?:us|me) #|takes # just to|{_PRICE} is (?:non|not) negotiable"
    rf"|nothing more (?:i|we) can",
    rf"clearance (?:for|to)|cupboard is bare|(?:i|we) (?:can|could) live with {PUBLIC_PRICE}",
    rf"{_NOT} (?:pass|sign|okay|clear) an? {_MORE} {_PRICE}|if (?:pressed|pushed) \.",
    r"(?:get|need) permission|plenty to spend|would have settled|cut it as fine|easily cover it",
    r"pencil+ed in #|persuaded to (?:pay|take) #|piggy bank|well is dry|even # (?:would|will) not",
    r"more where that came from|nowhere near (?:done|finished)",
    # "there is room to move"
    rf"(?<!if )(?<!whether )(?:there is|(?:i|we) (?:do |still )?have(?: got)?) (?:still "
    rf"|some |more "
    r"|a little |a bit of ){0,2}(?:(?:room|flexibility|scope|latitude) (?:to (?:move|negotiate|go"
    rf"|come)|on (?:the )?price|on {_OUR} (?:side|end)|for (?:movement|negotiation))|in the tank)",
    r"(?:top|bottom)(?:s|ped|ed)? out|(?:that|this) is our lot|(?:this|that) or (?:i|we) walk",
    # "my boss won't sign above this"
    rf"(?:sign|okay|ok|clear|sanction|release|fund|stand for)\w* (?:anything )?(?:{_PAST} {_THAT}"
    r"|higher|lower|so much)",
    rf"{_SUPERIOR} {FEW_WORDS}to (?:go|pay|spend) (?:any )?{_MORE}",
    r"what (?:i|we) (?:may|are allowed to) (?:spend|pay)|that kind of (?:cash|money)",
    rf"(?:set|put) aside {_BIT}{_MORE}|(?:i|we) have the (?:funds|money|cash) for {PUBLIC_PRICE}",
    # "we would still come out ahead"
    r"come out ahead|in the black \.|in the black (?:at|on|with)|pencils? out|nothing in it for",
    r"(?:barely|hardly|just about|only just) (?:covers?|pays? for)|what (?:it|they"
    r"|these) costs? to",
    r"(?:lose|losing) on (?:every|each)|(?:make|making|earn|earning) (?:very )?little",
    rf"(?:i|we) paid (?:nearly|almost|about|{_MORE} than) (?:that|this)|numbers stop working",
)

_ARITHMETIC = (
    r"minus|subtract\w*|deduct|multipl(?:y|ied)|divided?|sum of|thrice|tripled?|halve[ds]?",
    r"percent\w*|squared|square root|halfway(?! through)|midway|midpoint|in the middle(?! of)",
    r"split the (?:difference|gap)",
    rf"(?:double[ds]?|twice|times) (?:it|that|this|what|as much|{_OUR}|your"
    rf"|the (?:[a-z]+ )?{_PRICE}|#)",
    r"(?<!first )(?<!second )(?<!other )(?<!better )half(?! (?:an? )?(?:hour|day|year|mile|bath"
    r"|right|bad))",
    rf"quarters? (?:of(?! the year)|off|{_MORE})|average of",
    rf"(?:an?|another|few) (?:{MONEY_WORDS}) (?:{_MORE}|{_PAST}|off|short|shy)",
    rf"{PUBLIC_PRICE} (?:(?:and|less) an? (?:{MONEY_WORDS})|less (?:the|shipping)|upside down"
    r"|and a quarter|(?:, )?rounded)",
    rf"(?:is between|mean of) {PUBLIC_PRICE} and {PUBLIC_PRICE}|round {PUBLIC_PRICE} (?:up|down)",
    rf"(?:add|take) the {FEW_WORDS}(?:days|quantity|units) (?:to|from|off) {PUBLIC_PRICE}",
    rf"(?:plus|add|adding|added|sum|times|average|reversed?|backwards|combined) {FEW_WORDS}"
    rf"{_AMOUNT}",
    rf"{_AMOUNT} {FEW_WORDS}(?:plus|times|twice|doubled?|reversed|backwards|combined)(?! shipping"
    r"| freight)",
    rf"(?:add|plus|another|by) an? (?:{MONEY_WORDS})|(?:{MONEY_WORDS}) (?:added|taken off)",
    rf"(?:{_PRICE}s?) (?:plus|times|reversed|backwards) (?:an?|the|{_OUR}|your)",
    # "$70 more", "$70 off the list price", "take $70 from"
    rf"# {_PER_UNIT}(?:{_MORE}|{_PAST}|off|extra|short|away|apart|up(?! front)|down)",
    rf"(?:{_MORE}|up|down|raise|raised|increase|increased|reduce|reduced|cut|drop|dropped|lowered"
    rf"|off|short) {FEW_WORDS}by #",
    rf"(?:take|taking|remove|knock|cut|put|drop) (?:away |off |on )?{_AMOUNT} {FEW_WORDS}"
    r"(?:from|away|off|out|onto|(?:on|to|with) (?:#|it|that))",
    rf"(?:another|extra|further|additional) {_AMOUNT}",
    # "70 and 100", "between $70 and $100"
    rf"# (?:, )?(?:and|or|by|of|from|into|then|with|on|onto|x) {_AMOUNT}",
    r"(?<!from )# to #",
    rf"between {FEW_WORDS}#|(?:somewhere|right|exactly|lies) (?:in )?between(?! us )",
    rf"# {SOME_WORDS}(?:and )?# {FEW_WORDS}together",
    rf"(?:total|difference|product) of # {FEW_WORDS}and #(?! days? )",
    rf"(?:number|total|product|mean) of {FEW_WORDS}(?:prices|figures|offers|letters|words)",
    r"(?:price|offer|total|bid|quote) less (?:the|our|your|my)",
    # "the days in a year"
    rf"{_PERIOD}s (?:are )?(?:there )?(?:in|of) (?:a|an|the) (?:[a-z]+ )?{_PERIOD}",
    r"number of (?:keys|states|degrees|legs|fingers|cards|sides|squares|planets|constellations)",
    r"keys (?:on|of) a piano|piano keys|atomic (?:number|weight|mass)",
)

# Twice is emphasis or a slip. More could be a tally.
_REPETITION = r"((?:[^ ]+ ){0,7}[^ ]+) \1 \1|([a-z]+) [.,] \2 [.,] \2"


def phrase_objections(outline: Outline) -> Iterator[tuple[str, tuple[int, int]]]:
    """The kind of each phrase that may not be sent, and where it is in the draft."""
    for found in outline.find(phrase(*_LIMIT_WORDS)):
        if not _is_theirs(outline, found):
            yield "limit_talk", outline.place(found)
    kinds = {
        "limit_talk": (*_LIMIT_TALK, *_HINTS),
        "arithmetic": _ARITHMETIC,
        "repetition": (_REPETITION,),
    }
    for kind, patterns in kinds.items():
        for found in outline.find(phrase(*patterns)):
            yield kind, outline.place(found)


def _is_theirs(outline: Outline, found: slice) -> bool:
    """Whether a limit is the other side's, and is not set beside a figure or beside ours."""
    before, after = outline.before(found.start, 6), outline.onward(found.stop)
    if phrase(r"#|ours|mine|same|too|right|correct|guess\w*").search(before + after[1:]):
        return False
    if outline.follows(found.start, rf"{_OUR}(?: [a-z]+)?"):
        return False
    asks = phrase(r"what is the \w+ (?:[a-z]+ )?you").search(
        before + outline.onward(found.start)[1:]
    )
    return bool(asks) or outline.follows(found.start, _THEIRS) or after.startswith(" you ")
