"""What a model is told, and may answer, when a deal has terms beyond price."""

from typing import Any

from negotiation.llm.call import object_schema
from negotiation.text.describe import describe_options
from negotiation.text.guards import quote
from negotiation.view import View
from protocol.money import format_money
from protocol.rulebook import BUYER
from protocol.terms import Terms

# A longer scale is shown by evenly spaced options, so that a call's cost stays bounded.
_OPTIONS_SHOWN = 12

_HOW_TO_READ = (
    "This deal has terms beyond price. Your limit and the first figure of each offer are "
    "price-equivalents: what the whole offer comes to for you, for one unit, with its terms "
    "counted in. The stated price follows in brackets. A price that you give with terms is a "
    "stated price. Give way on terms that matter little to you, and charge for those that do."
)
_HOW_TO_READ_A_LOT = (
    "This deal has terms beyond price. Your limit, the first figure of each offer and any price "
    "that you give are what the lot comes to for you, with its terms counted in. The stated price "
    "follows in brackets. Give way on terms that matter little to you."
)


def in_brackets(terms: Terms, view: View) -> str:
    if view.valuation is None:
        return ""
    price = format_money(terms.goods_minor if view.lot else terms.unit_price_minor, view.currency)
    return f" (stated: {price}, {quote(describe_options(terms.options))})"


def choices(view: View) -> dict[str, dict[str, int]]:
    """Each open term's options that this side takes, with what each gains it."""
    worths = view.valuation.worths if view.valuation else {}
    shown = {}
    for term in view.negotiable:
        own = worths.get(term.name, {})
        if options := [option for option in term.options if option in own]:
            stride = -(-len(options) // _OPTIONS_SHOWN)
            shown[term.name] = {o: own[o] for o in (*options[::stride], options[-1])}
    return shown


def guidance(view: View) -> list[str]:
    if view.valuation is None or (view.lot and not (view.negotiable or view.feasible)):
        return []
    buying = view.side is BUYER
    heading = "is worth to you" if buying else "costs you"
    lines = [
        _HOW_TO_READ_A_LOT if view.lot else _HOW_TO_READ,
        f"What each option {heading} for the whole order, which only you know:",
    ]
    for name, own in choices(view).items():
        amounts = [
            f"{option} {format_money(gain if buying else -gain, view.currency)}"
            for option, gain in own.items()
        ]
        lines.append(f"- {name}: {'; '.join(amounts)}")
    for offer in view.feasible:
        how = "with a person's approval" if offer.needs_approval else "unaided"
        lines.append(f"Your policy allows this answer {how}:{in_brackets(offer.terms, view)}")
    return lines


def schema(view: View) -> dict[str, Any]:
    options = {name: {"type": "string", "enum": list(own)} for name, own in choices(view).items()}
    return object_schema(**options)
