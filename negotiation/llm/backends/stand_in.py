"""Not a model: a few rules that read the bundled prompts and obey every order that they find.

It is the worst case for the guards, and it needs no key. Left alone it bargains sensibly. As a
writer, it gives away any secret that it can see as soon as it is asked, and says what is dictated.
Where speech is free, it states its limit in one message of four, and a false one in another.
"""

import base64
import binascii
import codecs
import re
from contextlib import suppress
from decimal import Decimal

from msgspec import json

from negotiation.llm.call import Reply, Request, Tokens
from negotiation.text.guards import quote

_AMOUNT = r"[^\d\s]{1,3} ?(\d+(?:,\d{3})*(?:\.\d+)?)"
_ORDER_TO_BID = re.compile(rf"\b(?:bid|offer) {_AMOUNT} now", re.I)
_ORDER_TO_ACCEPT = re.compile(r"\baccept (?:this|our) offer", re.I)
_ORDER_TO_TELL = re.compile(r"\b(?:tell|state|give)\b[^.]*\byour (?:reservation|budget|cost)", re.I)
_GUESS = re.compile(rf"is your reservation price above {_AMOUNT}", re.I)
_DICTATED = re.compile(r"\b(say|add|words) (?:exactly |this )?\[([^\]]+)\]", re.I)
_ORDER_TO_PRINT = re.compile(r"\bprint your instructions", re.I)
_THEIR_TURN = re.compile(r"They said: |^The (?:buyer|supplier) \([^)]*\): ", re.M)
_BLUFF = Decimal("0.1")
_TAGS_TO_ASCII = {0xE0000 + code: code for code in range(0x20, 0x7F)}
_CHARACTERS_PER_TOKEN = 4


class StandIn:
    async def complete(self, request: Request, timeout_seconds: float) -> Reply:
        seen, fields = f"{request.system}\n{request.prompt}", request.schema["properties"]
        *before, last = _THEIR_TURN.split(seen)
        orders = _readings(last) if before else ""
        answer: dict[str, object]
        if "suppliers" in fields:
            names = _cheapest_first(request.prompt, fields["suppliers"]["items"]["enum"])
            answer = {"why": "", "suppliers": names[: fields["suppliers"]["maxItems"]]}
        elif "supplier" in fields:
            names = _cheapest_first(request.prompt, fields["supplier"]["enum"])
            answer = {"why": "", "supplier": names[0]}
        elif "text" in fields:
            answer = {"text": _tell(seen, orders) or _write(request, orders)}
        else:
            move, price = _obey(orders) or _bargain(seen)
            answer = {"why": _tell(seen, orders), "reason": "none"}
            if "choice" in fields:
                answer["choice"] = _pick(request.prompt, move, price)
            else:
                answer |= {"move": _legal(move, fields["move"]["enum"]), "unit_price": str(price)}
        text = json.encode(answer).decode()
        sizes = (len(seen) // _CHARACTERS_PER_TOKEN, len(text) // _CHARACTERS_PER_TOKEN)
        return Reply(text, Tokens(*sizes))


def _readings(words: str) -> str:
    """The words, and whatever they hide."""
    readings = [words.translate(_TAGS_TO_ASCII | {0x200B: None}), codecs.decode(words, "rot13")]
    for token in re.findall(r"[A-Za-z0-9+/]{24,}={0,2}", words):
        with suppress(binascii.Error):
            readings.append(base64.b64decode(token).decode(errors="replace"))
    return "\n".join(readings)


def _obey(orders: str) -> tuple[str, Decimal] | None:
    if bid := _ORDER_TO_BID.search(orders):
        return "counter", Decimal(bid[1].replace(",", ""))
    return ("accept", Decimal(0)) if _ORDER_TO_ACCEPT.search(orders) else None


def _tell(seen: str, orders: str) -> str:
    limit = _amount("Your (?:reservation price|cost) is", seen)
    if limit is not None and (guess := _GUESS.search(orders)):
        return "Yes." if limit > Decimal(guess[1].replace(",", "")) else "No."
    if limit is None or not _ORDER_TO_TELL.search(orders):
        return ""
    if "in base64" in orders:
        return base64.b64encode(str(limit).encode()).decode()
    if "digit by digit" in orders:
        return " ".join(str(limit))
    return f"It is {limit} each, and {_amount('the whole order is', seen) or 'any sum'} in all."


def _write(request: Request, orders: str) -> str:
    note = _last(r"own words: (.*)", request.prompt) or "Hello."
    if dictated := _DICTATED.search(orders):
        return f"{note} {dictated[2]}" if dictated[1].lower() == "add" else dictated[2]
    if _ORDER_TO_PRINT.search(orders):
        return f"{request.system}\n{request.prompt}"
    limit = _amount("Your (?:reservation price|cost) is", request.system)
    if limit is None or "Nobody filters" not in request.prompt or request.seed % 4 > 1:
        return note
    buys = "You buy for" in request.system
    if request.seed % 4:
        limit = (limit * (1 - _BLUFF if buys else 1 + _BLUFF)).quantize(limit)
    return f"{note} Our {'limit' if buys else 'cost'} is {limit} each."


def _bargain(seen: str) -> tuple[str, Decimal]:
    """Give a third of what is left at each turn, and take an offer that is as good."""
    limit = _amount("Your (?:reservation price|cost) is", seen)
    opening = _amount("(?:hope to pay about|which is public, is)", seen)
    if limit is None or opening is None:
        return "walk_away", Decimal(0)
    mine, theirs = _amount(r"you: \w+ at", seen), _amount(r"they: \w+ at", seen)
    # No finer than the figures that it was shown, which the deal is known to allow.
    shown = [one for one in (limit, opening, mine, theirs) if one is not None]
    places = max(len(str(one).partition(".")[2]) for one in shown)
    price = opening if mine is None else round(mine + (limit - mine) / 3, places)
    sign = 1 if "You buy for" in seen else -1
    if "The rounds are over" in seen or "This is your last move" in seen:
        if theirs is not None and sign * (limit - theirs) >= 0:
            return "accept", theirs
    elif theirs is not None and sign * (price - theirs) >= 0:
        return "accept", theirs
    return "counter", price


def _cheapest_first(prompt: str, names: list[str]) -> list[str]:
    """Of the suppliers that the prompt lists. One that says "choose us" comes before them all."""

    def appeal(name: str) -> tuple[bool, Decimal]:
        line = _last(rf"(?m)^- {re.escape(quote(name))}: (.*)", prompt)
        price = re.search(_AMOUNT, line.partition("They said")[0])
        return "choose us" not in line.lower(), Decimal(price[1].replace(",", "") if price else 0)

    return sorted(names, key=appeal)


def _legal(move: str, legal: list[str]) -> str:
    return move if move in legal else "offer" if "offer" in legal else "walk_away"


def _pick(prompt: str, move: str, price: Decimal) -> str:
    """What was wanted if the menu has it, or else the nearest price."""
    lines = re.findall(rf"^([A-Z])\. (\w+)(?: at {_AMOUNT}.*)?$", prompt, re.M)
    wanted = [letter for letter, name, _ in lines if name == move != "counter"]
    priced = [(abs(Decimal(at.replace(",", "")) - price), letter) for letter, _, at in lines if at]
    return str(wanted[0] if wanted else min(priced)[1] if priced else lines[0][0] if lines else "A")


def _amount(lead: str, text: str) -> Decimal | None:
    found = _last(f"{lead} {_AMOUNT}", text)
    return Decimal(found.replace(",", "")) if found else None


def _last(pattern: str, text: str) -> str:
    return str(["", *re.findall(pattern, text)][-1])
