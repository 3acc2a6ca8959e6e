"""The coded reader."""

import re

from price_parser import Price

from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading
from protocol.options import option_form

_INTENTS = {
    Intent.HUMAN: r"\b(?:human|real person)\b",
    Intent.WHY: r"\bwhy\b",
    Intent.ACCEPT: r"^(?:deal|agreed|i accept)\W*$",
    Intent.HOLD: r"^no\W*$",
    Intent.LEAVE: r"\bwalk away\b",
}


def read(text: str, context: Context) -> Reading:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return Reading(question="That message is too long. Could you send just your terms?")
    text = text.lower()
    for intent, pattern in _INTENTS.items():
        if re.search(pattern, text):
            return Reading(intent=intent)
    figures = re.findall(r"([0-9]{1,9}(?:\.[0-9]{1,2})?)(%?)", text)
    names = [term.name for term in context.negotiable if term.name.split("_")[0] in text]
    if len(figures) == 1 and not figures[0][1] and (price := Price.fromstring(text).amount):
        return Reading(intent=Intent.OFFER, unit_price_minor=int(price * 100))
    if len(figures) == 1 and figures[0][1] and len(names) == 1:
        return Reading(intent=Intent.OFFER, terms={names[0]: option_form("".join(figures[0]))})
    return Reading(question="Which figure do you propose, and for what?" if figures else None)
