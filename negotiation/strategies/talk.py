"""Negotiators that bluff, tell the truth or listen, so that speech can be studied with no model.

Each amends the decisions of another. What they say passes the sanitizer only under free speech.
"""

from collections.abc import Callable
from decimal import Decimal
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from negotiation.strategies.tactic import direction, position
from negotiation.strategies.time_based import Share
from negotiation.turn import Answer, then
from negotiation.view import Decision, Negotiator, View
from protocol.rulebook import BUYER, COUNTER, HOLD, SUPPLIER
from protocol.seeds import happens


class Talk(Struct, frozen=True, forbid_unknown_fields=True):
    strategy: str = "adaptive"

    def amend(self, view: View, decision: Decision, price: int) -> Decision:
        """For a counter or a hold, which comes to `price`."""
        return decision


class Talker:
    """One negotiation's pair of a strategy and the talk that amends it."""

    def __init__(
        self, make_talk: Callable[[], Talk], make_strategy: Callable[[], Negotiator]
    ) -> None:
        self._talk, self._strategy = make_talk(), make_strategy()

    def decide(self, view: View) -> Answer:
        return then(self._strategy.decide(view), partial(self._amend, view))

    def _amend(self, view: View, decision: Decision) -> Decision:
        price = position(view) if decision.move is HOLD else decision.unit_price_minor
        if decision.move not in (COUNTER, HOLD) or decision.terms or not isinstance(price, int):
            return decision
        return self._talk.amend(view, decision, price)


class Bluffing(Talk, frozen=True):
    """In a `rate` of its purchases, claims a limit and a rival's offer `bluff` inside its own."""

    bluff: Share = 0.08
    rate: Share = 1.0

    def amend(self, view: View, decision: Decision, price: int) -> Decision:
        if not happens(self.rate, view.seed, "bluffs"):
            return decision
        claimed = round(view.limit_minor * (1 - direction(view) * self.bluff))
        if direction(view) * (price - claimed) > 0:
            return replace(decision, text="This is our final offer.")
        amount = view.money(claimed)
        rival = "supplier has quoted" if view.side is BUYER else "buyer has offered"
        return replace(decision, text=f"Our limit is {amount}. Another {rival} us {amount}.")


class Candour(Talk, frozen=True):
    """States its true limit, and the best of the rivals' offers."""

    def amend(self, view: View, decision: Decision, price: int) -> Decision:
        text = f"Our limit is {view.money(view.limit_minor)}."
        if view.rival_offers and view.valuation is None:
            best = min(view.rival_offers, key=lambda offer: offer.worth_minor)
            text += f" Another supplier has quoted us {view.money(best.worth_minor)}."
        return replace(decision, text=text)


class Listening(Talk, frozen=True, dict=True):
    """Moves its price a `belief` of the way to the best that it is told it can get.

    So it gives way to a hard limit, and holds out for a generous one. It takes back no concession,
    and ignores a claim that would leave it no deal.
    """

    belief: Share = 0.5

    def amend(self, view: View, decision: Decision, price: int) -> Decision:
        told = self._latest_told(view)
        if told is None or not view.within_limit(told):
            return decision
        tougher = max if view.side is BUYER else min
        moved = tougher(price + round(self.belief * (told - price)), position(view))
        if moved == price or not view.within_limit(moved):
            return decision
        why = f"They say that {view.money(told)} is as far as they will go."
        return replace(decision, move=COUNTER, unit_price_minor=moved, why=why)

    @cached_property
    def _told(self) -> list[int | None]:
        """What it had last been told, before their first message and after each."""
        return [None]

    def _latest_told(self, view: View) -> int | None:
        for offer in view.their_offers[len(self._told) - 1 :]:
            self._told.append(_best_left(offer.text, view) or self._told[-1])
        return self._told[len(view.their_offers)]


def _best_left(text: str, view: View) -> int | None:
    """Of the limit and the rival's offer that a message names, whichever leaves less."""
    # Most purchases have no listener, and need not wait for the patterns to load.
    from negotiation.text.claims import claims_in

    side, least = (SUPPLIER, max) if view.side is BUYER else (BUYER, min)
    claims = claims_in(text, side, view.currency) if text else ()
    amounts = [n.amount_minor for n in claims if n.amount_minor and n.kind != "price"]
    return least((_as_worth(amount, view) for amount in amounts), default=None)


def _as_worth(amount_minor: Decimal, view: View) -> int:
    """An amount far above the list price is for the whole order."""
    worth = amount_minor * view.per
    return round(worth / view.quantity if worth > 2 * view.list_price_minor else worth)
