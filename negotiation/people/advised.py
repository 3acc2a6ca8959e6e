"""Tit-for-tat over several rates: answer what they gave, scaled by the advisor's stance."""

from decimal import Decimal
from statistics import median_low
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from negotiation.people.board import Board, advise
from negotiation.people.conversation import Stake
from negotiation.reserve import at_reserve
from negotiation.strategies.tactic import propose
from negotiation.valuation import Valuation
from negotiation.view import Decision, View
from protocol.money import MAX_AMOUNT_MINOR, minor_per_unit
from protocol.options import option_form
from protocol.rulebook import BUYER
from protocol.terms import Terms, vary

# For each stance: the share of their last concession that we return, and the share of the list
# price that we give even when they gave nothing.
_ANSWERS = {"press": (0.5, 0.0), "match": (1.0, 0.0), "give": (1.25, 0.01)}
_FIRST_STEP = 0.01


class PastDeal(Struct, forbid_unknown_fields=True):
    price: Decimal
    terms: dict[str, str | int | float] = {}

    def __post_init__(self) -> None:
        if not (self.price.is_finite() and 0 < self.price <= MAX_AMOUNT_MINOR):
            raise ValueError("a past deal's price must be an amount above zero")
        self.terms = {option_form(n): option_form(o, option_form(n)) for n, o in self.terms.items()}

    def equivalent(self, valuation: Valuation | None, currency: str) -> int:
        price = int(self.price * minor_per_unit(currency))
        if valuation is None:
            return price
        options = {name: str(option) for name, option in self.terms.items()}
        return valuation.equivalent(valuation.list_terms.at_price(price).with_options(options))


class Advised(Struct, forbid_unknown_fields=True):
    """Against a person it also hears their mood and their hurry."""

    past_deals: Annotated[list[PastDeal], Meta(max_length=1000)] = []

    def stake(self, view: View) -> Stake:
        values = [deal.equivalent(view.valuation, view.currency) for deal in self.past_deals]
        return Stake.of(view, median_low(values) if values else None)

    def decide(self, view: View, urgent: bool = False, mood: str = "") -> Decision:
        if view.closing:
            return propose(view, view.opening_minor)
        stake = self.stake(view)
        view = replace(at_reserve(view), limit_minor=view.reserve_minor)
        if not view.their_offers:
            return propose(view, view.opening_minor)
        board = replace(board_of(view, stake), urgent=urgent, mood=mood)
        advice = advise(board)
        share, goodwill = _ANSWERS[advice.stance]
        given = board.their_concessions[-1:] or [round(_FIRST_STEP * view.list_price_minor)]
        step = round(max(share * given[0], goodwill * view.list_price_minor))
        # Past a rival's offer nothing is worth giving.
        limit = min(view.limit_minor, board.stake.best_rival_minor or view.limit_minor)
        room = board.direction * (limit - board.our_minor)
        step = max(min(step, room), 0)
        target, why = board.our_minor + board.direction * step, f"{advice.stance}: {advice.why}"
        ask = view.their_offers[-1].worth_minor
        if view.within_limit(ask) and board.direction * (target - ask) >= 0:
            return Decision.accept(why=why)
        if not view.within_limit(target):
            return Decision.counter(view.limit_minor, why=why)
        if view.valuation is None or not board.ours:
            return Decision.counter(target, why=why)
        terms = _spread(board, view.valuation, target)
        if view.budget_minor is not None and terms.total_minor > view.budget_minor:
            return Decision.counter(target, why=why)
        return Decision.counter(terms.unit_price_minor, terms=terms.options, why=why)


def board_of(view: View, stake: Stake) -> Board:
    theirs = [offer.terms for offer in view.their_offers]
    if view.side is BUYER and view.valuation is not None:
        theirs.insert(0, view.valuation.list_terms)
    elif view.side is BUYER and theirs:
        theirs.insert(0, theirs[0].at_price(view.list_price_minor))
    ours = [offer.terms for offer in view.my_offers]
    return Board(view.side, view.rounds, stake, ours, theirs)


def _spread(board: Board, valuation: Valuation, target_minor: int) -> Terms:
    """Spend a concession on each term in turn, a notch at a time, and the rest on the price.

    No term moves away from them, since a person reads that as going back on one's word. Those on
    which they have given least, and so seem to care about most, come first.
    """
    ours, theirs = board.ours[-1], board.theirs[-1]
    names = sorted(valuation.worths, key=lambda name: _given_on(board, valuation, name))
    paths = {name: _notches(valuation, name, ours, theirs) for name in names}
    while paths := {name: path for name, path in paths.items() if path}:
        for name, path in paths.items():
            options = ours.options | {name: path.pop(0)}
            moved = vary(valuation.list_terms, valuation.negotiable, ours.unit_price_minor, options)
            if board.direction * (target_minor - valuation.equivalent(moved)) >= 0:
                ours = moved
            else:
                path.clear()
    most = valuation.terms_for(target_minor, ours.options).unit_price_minor
    # Within their own price, and never back from ours.
    low, high = sorted((ours.unit_price_minor, theirs.unit_price_minor))
    price = min(max(most, low), high)
    if board.direction * (price - most) > 0:
        price = ours.unit_price_minor
    return vary(valuation.list_terms, valuation.negotiable, price, ours.options)


def _notches(valuation: Valuation, name: str, ours: Terms, theirs: Terms) -> list[str]:
    """The options on offer that lead from ours towards theirs, and that we could take."""
    worths = valuation.worths[name]
    offered = next((term.options for term in valuation.negotiable if term.name == name), ())
    start = worths.get(ours.option(name) or "", 0)
    end = worths.get(wanted := theirs.option(name) or "", min(worths.values()))
    if wanted in worths and end >= start:
        return [wanted]
    between = [option for option in offered if option in worths and end <= worths[option] < start]
    return sorted(between, key=lambda option: -worths[option])


def _given_on(board: Board, valuation: Valuation, name: str) -> int:
    worths = valuation.worths[name]
    first, last = (worths.get(board.theirs[at].option(name) or "", 0) for at in (0, -1))
    return last - first
