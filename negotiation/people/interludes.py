"""Messages about the bargaining itself that make no move: "one moment", "can you do better?"."""

import re

from negotiation.people.conversation_turn import ConversationTurn
from negotiation.reading.patterns import either
from negotiation.reading.wording import plain

# Only their own people: "let me talk to the manager" asks for one of ours.
_SOMEONE = either(r"""
    (?:my|our) (?:\w+ )?(?:boss|manager|md|director|owner|partner|team|colleagues?|people)
    (?:my|our|the) (?:factory|warehouse|numbers|figures|stock); internally
""")
_LATER = either(r"""
    tomorrow(?: morning| afternoon)?; later(?: today)?; shortly; soon; asap; first; next week
    (?:on |by )?(?:mon|tues|wednes|thurs|fri)day; in the morning; this afternoon; after lunch
    in (?:a|an|a few|\d+) (?:bit|sec|min(?:ute)?s?|hours?|days?)
""")
_I_WILL = r"(?:(?:(?:i|we) )?(?:just )?(?:will |(?:will )?(?:need|have) to |let (?:me|us) ))"
_WHILE = either("sec(?:ond)?; min(?:ute)?; moment; mo")
_CONSULT = r"(?:check|checking|ask|talk|speak|run|discuss)(?: it| this| that)?"
_PAUSE = either(rf"""
    (?:give (?:me|us) |gimme |just |wait )?(?:a|one|\d\d?|a few) {_WHILE}s?
    hold on; hang on; brb; bear with (?:me|us); leave it with (?:me|us)
    (?:{_I_WILL}|(?=checking)){_CONSULT}(?: with| to| by| past)? {_SOMEONE}
    {_I_WILL}(?:check|think|sleep|have a think)(?: (?:about|on) (?:it|this|that)| it over)?
    {_I_WILL}?(?:(?:get|come) back to you|be back|let you know|revert)
""")
_CAN_YOU = r"(?:can|could|will|would) you(?: not)?"
_BETTER = either(rf"""
    {_CAN_YOU} (?:do|go|come)(?: any| a bit| a little)? (?:better|higher|lower|up|down)
    {_CAN_YOU} (?:move|budge|improve)(?: it| that| (?:the|your) (?:price|offer))?
    (?:is there |do you have |have you )?any (?:wiggle room|room|movement|flexibility)(?: to move)?
    is (?:that|this) (?:really )?the best you can do; is (?:that|it|the price) negotiable
    you (?:will )?(?:need|have) to (?:do better|come up|come down|go higher|go lower)
""")
_MORE = either(r"""
    a bit; a little; than that; at all; for (?:me|us)
    (?:on|with|in) (?:the |your )?(?:price|rates|offer|that)
""")
_PADDING = either("ok; okay; hi; hmm+; sorry; please; pls; thanks; so; well; come on; and; then")
_IS_A_PAUSE = re.compile(rf"(?:{_PADDING} )*(?:{_PAUSE} (?:{_PADDING} |{_LATER} )*)+")
_ASKS_FOR_BETTER = re.compile(rf"(?:{_PADDING} )*{_BETTER} (?:{_PADDING} |{_MORE} )*")
_LONGEST = 160

_NO_HURRY = "Of course. Write here when you are ready."
_MOVE_FIRST = (
    'I can only move in answer to an offer. Name your price, or write "no" to stay where you are.'
)


def answer(turn: ConversationTurn, text: str) -> bool:
    """Reply to a message that is one of these and nothing more. False for any other."""
    if len(text) > _LONGEST:
        return False
    words = "".join(f"{word} " for word in re.findall(r"[^\s.,;:!?-]+", plain(text)))
    if _IS_A_PAUSE.fullmatch(words):
        reply = _NO_HURRY
    elif _ASKS_FOR_BETTER.fullmatch(words) and turn.is_open and not turn.table.closing:
        reply = _MOVE_FIRST
    else:
        return False
    if turn.conversation.operator is None:
        turn.say(reply)
    return True
