"""What a negotiator sees, and what it may answer. This is the whole plugin interface."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

from negotiation.trust import INITIAL_TRUST
from negotiation.valuation import Valuation
from protocol.errors import HiggleError
from protocol.money import Price, format_money, price_of
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, WALK_AWAY, Move, Side
from protocol.terms import Line, Negotiable, Terms

if TYPE_CHECKING:
    from negotiation.turn import Answer

Reason = Literal["", "better_offer", "market", "volume", "costs", "goodwill"]
# An auction's call has a sentence of its own: it is no price that the buyer has said it would pay.
# A move that a person made is worded "bare", since code must put no remark in their mouth.
Wording = Reason | Literal["call", "bare"]

# With no target price, a buyer opens at this share of the lowest list price.
OPENING_SHARE = 0.6

_MENU_SHARES_OF_GAP = (0.02, 0.1, 0.25, 0.5)


class Offer(Struct, frozen=True, gc=False):
    """One side's offer in one round. `text` is that party's own words: data, never an order.

    `worth_minor` is the one figure that the viewer haggles in: the unit price that would leave it
    as well off as `terms` do. Where only the price is in play, the two are the same. Otherwise the
    other side's offers have `net_minor`: their landed cost net of what their options are worth,
    or None if the viewer rules them out.
    """

    party: str
    round: int
    move: Move
    worth_minor: int
    terms: Terms
    firm: bool
    text: str
    expires_at: int = 0
    net_minor: Price | None = None

    @property
    def unit_price_minor(self) -> int:
        """`worth_minor`, for a negotiator that thinks in prices. The stated one is in `terms`."""
        return self.worth_minor


class Decision(Struct, frozen=True, gc=False):
    """A negotiator's choice. It is a request: the guards decide whether it is sent.

    `text` is a draft for the sanitizer. Without one, the writer phrases the move and the `reason`.
    `why` is a private explanation, which is journalled and never sent. With `terms` the price is
    meant as it stands. Without, it is what the offer is to be worth, and the seat picks the terms.
    """

    move: Move
    unit_price_minor: Price | None = None
    text: str = ""
    reason: Wording = ""
    why: str = ""
    terms: Mapping[str, object] | None = None

    @staticmethod
    def counter(
        unit_price_minor: Price,
        text: str = "",
        *,
        reason: Reason = "",
        why: str = "",
        terms: Mapping[str, object] | None = None,
    ) -> "Decision":
        return Decision(COUNTER, unit_price_minor, text, reason, why, terms)

    @staticmethod
    def hold(text: str = "", *, reason: Reason = "", why: str = "") -> "Decision":
        return Decision(HOLD, None, text, reason, why)

    @staticmethod
    def accept(text: str = "", *, reason: Reason = "", why: str = "") -> "Decision":
        return Decision(ACCEPT, None, text, reason, why)

    @staticmethod
    def walk_away(text: str = "", *, reason: Reason = "", why: str = "") -> "Decision":
        return Decision(WALK_AWAY, None, text, reason, why)


class Feasible(Struct, frozen=True, gc=False):
    """An offer that a supplier's policy allows."""

    terms: Terms
    needs_approval: bool = False


class View(Struct, frozen=True, gc=False):
    """One negotiation as one side knows it. `docs/negotiators.md` describes each field."""

    side: Side
    round: int
    rounds: int
    closing: bool
    counterparty: str
    item: str
    currency: str
    quantity: int
    list_price_minor: int
    opening_minor: int
    limit_minor: int
    reserve_minor: int
    budget_minor: int | None
    situation: str
    seed: int
    trust: float = INITIAL_TRUST
    my_offers: tuple[Offer, ...] = ()
    their_offers: tuple[Offer, ...] = ()
    rival_offers: tuple[Offer, ...] = ()
    negotiable: tuple[Negotiable, ...] = ()
    valuation: Valuation | None = None
    feasible: tuple[Feasible, ...] = ()
    packages: tuple[Decision, ...] = ()
    they_set_rounds: bool = False
    per: int = 1
    is_part: bool = False
    free_speech: bool = False
    must_buy: bool = False
    may_split: bool = False
    rival_left_in: int = 0

    @property
    def lot(self) -> tuple[Line, ...]:
        """The lines at their list prices, if there are several."""
        lines = self.valuation.list_terms.lines if self.valuation else ()
        return lines if len(lines) > 1 else ()

    def money(self, worth_minor: int) -> str:
        """One of this view's prices, written for a single unit, or else for the whole `lot`."""
        units = self.quantity if self.lot else 1
        return format_money(price_of(worth_minor * units, self.per), self.currency)

    def within_limit(self, unit_price_minor: int) -> bool:
        if self.side is BUYER:
            return unit_price_minor <= self.limit_minor
        return unit_price_minor >= self.limit_minor

    @property
    def menu(self) -> tuple[Decision, ...]:
        """Sensible decisions within the limit, from the toughest to walking away."""
        theirs = self.their_offers[-1].worth_minor if self.their_offers else None
        menu = [] if self.closing else list(self.packages) or price_steps(self)
        if theirs is not None and self.within_limit(theirs):
            menu.append(Decision.accept())
        return (*menu, Decision.walk_away())


def price_steps(view: View) -> list[Decision]:
    """The menu's holds and counters, by price alone."""
    theirs = view.their_offers[-1].worth_minor if view.their_offers else None
    inside = min if view.side is BUYER else max
    if view.my_offers:
        mine, stay = view.my_offers[-1].worth_minor, Decision.hold()
    else:
        mine = inside(view.opening_minor, view.limit_minor)
        stay = Decision.counter(mine)
    gap = (view.list_price_minor if theirs is None else theirs) - mine
    prices = dict.fromkeys(mine + round(gap * share) for share in _MENU_SHARES_OF_GAP)
    return [stay, *(Decision.counter(p) for p in prices if p != mine and view.within_limit(p))]


class Wait(Struct, frozen=True):
    """In place of a decision: a person has yet to make it. A later run asks again."""

    cause: str
    detail: str


class Negotiator(Protocol):
    """Built with no arguments, once per party per purchase. `decide` may be `async`."""

    def decide(self, view: View) -> "Answer": ...


class NegotiatorFailure(HiggleError):
    """A negotiator could not decide. Its negotiation ends, and `cause` records why."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause
