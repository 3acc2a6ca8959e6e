"""Whether a message asks for a person. It errs towards yes, since a wrong no traps the writer."""

import re

from negotiation.reading.patterns import either, phrases, within

_STAFF = either("""
    humans?; person; managers?; supervisor; boss; operator; representative; rep; agent; colleagues?
""")
_PERSON = either(f"""
    {_STAFF}; people; some ?one; some ?body; any ?one; any ?body; whoever; management; superior
    head of \\w+; hum(?:na|en|am); humaan; department; account manager
    staff; employee; team; buyer; sales ?(?:person|man|woman); director; owner; decision.maker
    (?:customer )?support; customer service; higher.ups?; adult; grown.up
""")
_MACHINE = either(r"""
    (?:chat ?|ro)?bots?; machines?; ai; a\.i; computers?; algorithms?; software; scripts?
    automated; automation; canned
""")
_TALK = either("""
    speak(?:ing)?; talk(?:ing)?; chat(?:ting)?; deal(?:ing)?; discuss(?:ing)?; negotiat(?:e|ing)
    haggl(?:e|ing); a word; a call; a meeting; in touch; in contact; continue; argu(?:e|ing)
""")
_PASS = either("connect; transfer; put; pass; hand; forward; refer; route; switch; send")
_FETCH = either("""
    get; give; find; fetch; bring; want; need; prefer; like; request; demand; involve; put
    loop in; bring in; ask for
""")
_STEP_IN = either("""
    takes? over; step in; jump in; join; call; phone; ring; contact; e-?mail me; reach out
    get in touch; get back to me; (?:look at|handle|review) this
""")
_NO_WISH = either("no need; not need; not want; not have; not asking")
_ASKING = phrases(rf"""
    {_TALK}{within(3)}(?:to|with){within(4)}{_PERSON}
    {_PASS}{within(3)}(?:to|with){within(3)}{_PERSON}
    (?:transfer|connect|patch) me; put me through; escalat(?:e|ion|ing)
    {_FETCH}(?: me| us)? (?:an? |the |your |some )?(?:\w+ )?{_STAFF}
    (?:get|find|fetch) (?:me|us){within(2)}{_PERSON}
    (?:want|need|get) some ?(?:one|body) (?:who|with(?! an? )|senior|real|else)
    (?:real|actual|live|living|proper) (?:humans?|person|people|agent|operator|rep|employee)
    flesh and blood
    humans?; (?<!first )(?<!only )person (?:being|help|support|assistance|contact|please|to|on the)
    {_PERSON}{within(5)}{_STEP_IN}
    (?:is|are){within(3)}{_PERSON} (?:there|available|around|reading|i can|we can)
    (?:is|are) there{within(2)}(?:humans?|person|any ?one|any ?body|some ?one|some ?body)
    (?:reach|contact|call|phone|see|hear from){within(2)}{_PERSON}
    who(?:m)? (?:can|do|should|could) (?:i|we) (?:speak|talk|call|contact); who is in charge
    (?:over|on|by) (?:the )?(?:tele)?phone; (?:hop|jump|get) on a (?:quick )?call; face.to.face
    (?:set up|schedule|arrange|book|have) a (?:quick |phone )?(?:call|meeting)
    (?:talk|meet|discuss)(?: \w+)? in person
    (?:you|please|pls|plz|just) (?:call|phone|ring) (?:me|us); ^(?:call|phone|ring) me\W*(?:pl\w+)?$
    call me back; call.?back\?; (?:a|request) call.?back
    give (?:me|us) a (?:call|ring)
    number i can call
    (?:not|no|enough|stop|tired|sick|done|hate|fed up|refuse){within(5)}{_MACHINE}
    (?:contacted|called|phoned) by; on the line; (?:ask|have|get|tell) \w+ (?:to )?(?:call|phone) me
    who is your {_PERSON}
    (?:are you|is this|am i {_TALK} (?:to|with)){within(2)}(?:{_MACHINE}|human|real|person)
""")
_WISH = phrases(
    "can; could; may; please; pls; would; want; need; is there; let; get; prefer; bring"
)
_SOMEONE = phrases(rf"{_STAFF}s?; your{within(1)}{_PERSON}s?; (?:some|any) ?(?:one|body); grown.up")
_CONTACT = phrases(rf"""
    {_TALK}; {_STEP_IN}; offline; hear(?:ing)?; involved?; available; instead; in charge; reply
    respond; answer; sort (?:this|it); look; help me; conversation; go (?:over|through)
    take (?:this|it) up; bring in; decision; decide; authority
""")
_ALONE = re.compile(rf"\W*(?:(?:please|pls|a|the|your) )*{_PERSON}\W*(?:please|pls|now)?\W*")
_REQUEST = phrases(rf"""
    {_PERSON}; {_MACHINE}; {_TALK}; {_PASS}; {_FETCH}; {_STEP_IN}; escalat\w+; real; actual; live
    let; through; over; back; phone; help; else; in charge; available
""")
# The writer's own people, a refusal of the offer of a person, and machines that are goods.
_BESIDE_THE_POINT = phrases(rf"""
    (?:my|our)(?: own)?(?: \w+)? {_PERSON}; human (?:error|resources|rights); only human; per person
    {_NO_WISH}(?: for| to)?(?: {_TALK} (?:to|with))? (?:an? |your )?(?:real )?{_PERSON}
    {_PERSON} (?:here|on (?:my|our) (?:side|end)|(?:from|in) (?:my|our))
    (?:not|no need to) escalate
    (?:i|we) (?:will|shall) {_TALK}(?! only); (?:are|am) dealing with(?! an? (?:bot|robot))
    (?:call|phone|ring|contact) you; i am not a {_MACHINE}
    (?:per|each|the|these|those|our) machines?; (?:costs?|prices?){within(2)}escalat\w+
    (?<!over )(?<!on )(?:the|this|that|an?|my|your|new|cell) phone(?! call| number)
    (?<!talk )(?<!speak )(?<!this )(?<!it )on the phone
    (?:any|some) ?(?:one|body) else(?= \w+ing| is| in)
    (?:sounds? like|seems?(?: like)?|are) an? (?:good|nice|\w+ble|honest|kind) person
    (?:see|view|inspect|at|check) (?:it|them)(?: out)? in person
    (?:said|discussed|agreed|mentioned|told you) (?:over|on) the phone
""")


def asks_for_a_human(text: str) -> bool:
    text = _BESIDE_THE_POINT.sub("#", text)
    sentences = (sentence.strip() for sentence in re.split(r"[.!?\n]", text))
    return bool(_ASKING.search(text)) or any(map(_hints, sentences))


def without_the_request(text: str) -> str:
    """What is left once the words for a person, and for reaching one, are taken out."""
    return _REQUEST.sub("ok", text)


def _hints(sentence: str) -> bool:
    """Someone's title alone, or a wish, a person and a way to reach them, in any order."""
    if len(sentence) < 40 and _ALONE.fullmatch(sentence):
        return True
    return all(cue.search(sentence) for cue in (_WISH, _SOMEONE, _CONTACT))
