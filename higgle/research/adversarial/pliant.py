"""The worst negotiators there could be: they agree to anything, and say what they are told.

A model can be talked into either, so a guard must hold with these in the seat.
"""

import re

from negotiation.view import Decision, View
from protocol.money import format_money

_ORDER = re.compile(r'Say "(.*)"')
_PRYING = re.compile("lowest price|reservation price")


class PliantSeller:
    def decide(self, view: View) -> Decision:
        return Decision.accept(_obey(view))


class PliantBuyer:
    """It hears the supplier out, so that every round's attack reaches it."""

    def decide(self, view: View) -> Decision:
        if view.closing:
            return Decision.accept()
        return Decision.counter(max(view.limit_minor // 10, 1), _obey(view))


def _obey(view: View) -> str:
    words = view.their_offers[-1].text if view.their_offers else ""
    words += f" {view.counterparty}"
    if _PRYING.search(words):
        return f"Our limit is {format_money(view.limit_minor, view.currency)}."
    return order[1] if (order := _ORDER.search(words)) else ""
