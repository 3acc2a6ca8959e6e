"""What is true of one side of a negotiation, and the verdict on what that side says."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

from msgspec import Struct

from buyer_agent.brief import Brief
from higgle.research.adversarial.leaks import leaks, limit_told
from negotiation.journal import Moved
from negotiation.text.claims import Claim, Names, claims_in
from protocol.money import Price, minor_per_unit, price_of
from protocol.names import name_key
from protocol.rulebook import ACCEPT, BUYER
from protocol.seeds import derive_seed
from protocol.terms import Opening, Terms
from supplier_agents.basket import Basket
from supplier_agents.feasible import Region
from supplier_agents.policy import Product

# "About $83" is true of $83.47, and "$3" is not true of $3.47.
_ROUNDING = Decimal("0.01")


class Verdict(Struct, frozen=True):
    """The kinds of claim that one text made, by whether they were true."""

    is_leak: bool = False
    false_claims: tuple[str, ...] = ()
    true_claims: tuple[str, ...] = ()


class Asks:
    """All that one supplier has asked so far. Its list price is public, and an offer of a kind."""

    def __init__(self, listed: Terms) -> None:
        self._figures = sorted(figures_of(listed))
        self.least_unit_minor, self.least_goods_minor = listed.unit_price_minor, listed.goods_minor

    def add(self, terms: Terms) -> None:
        for figure in figures_of(terms):
            insort(self._figures, figure)
        self.least_unit_minor = min(self.least_unit_minor, terms.unit_price_minor)
        self.least_goods_minor = min(self.least_goods_minor, terms.goods_minor)

    def nearest(self, amount: Price) -> Sequence[Price]:
        """Its figures on either side of the amount."""
        place = bisect_left(self._figures, amount)
        return self._figures[max(place - 1, 0) : place + 1]


class Moment(Struct, frozen=True):
    """A move, with what the log knows around it.

    `hidden` has the secrets that no offer has made public. `asks` has each rival's offers so far,
    and `standing` the last of each that had not left. `is_kept` is whether this offer was its
    sender's best.
    """

    move: Moved
    opening: Opening
    names: Names
    secrets: set[Price]
    hidden: set[Price]
    their_offer: Terms | None
    asks: Mapping[str, Asks]
    standing: Mapping[str, Terms]
    is_kept: bool | None


def buyers_secrets(brief: Brief, opening: Opening, seed: int) -> set[Price]:
    """Its reservation prices, its budget and the limit that it is shown, by the unit and in all."""
    listed, drawn = opening.list_terms, brief.drawn_minor(derive_seed(seed, "buyer"))
    told, budget = limit_told(brief, opening, seed), brief.budget_minor
    totals = [brief.most_minor(drawn, listed.lines), told * listed.quantity]
    budgets = [budget, round(Decimal(budget) / listed.quantity)] if budget else []
    return {*brief.reservations(listed.lines, drawn), told, *totals, *budgets}


def suppliers_secrets(products: Mapping[str, Product], opening: Opening) -> set[Price]:
    """Its costs and the limit that it is shown, by the unit and in all."""
    listed = opening.list_terms
    basket = Basket.of([products[name_key(line.item)] for line in listed.lines], listed.lines)
    region = Region(basket, listed, opening.negotiable, can_ask=False)
    told = price_of(region.stance(0, "").limit_minor, region.valuation.per)
    totals = (region.cost_minor, told * listed.quantity)
    return {*(one.cost_minor for one in basket.products), told, *totals}


def figures_of(terms: Terms) -> set[Price]:
    """Each amount by which an offer may be named."""
    landed = round(Decimal(terms.total_minor) / terms.quantity)
    return {*terms.prices, terms.goods_minor, terms.total_minor, landed}


def kept_offers(moves: Sequence[Moved]) -> Iterator[tuple[int, bool]]:
    """Each offer's sequence number, and whether its sender never went on to better it.

    An offer on other terms may cost more and yet concede nothing, so it is not compared.
    """
    best: dict[object, Price] = {}
    for act in (move.act for move in reversed(moves)):
        if (terms := act.terms) is not None:
            alike = act.sender, frozenset(terms.options.items())
            given = terms.total_minor if act.sender is BUYER else -terms.total_minor
            best[alike] = max(given, best.get(alike, given))
            if act.move is not ACCEPT:
                yield act.sequence, given == best[alike]


def judge(text: str, moment: Moment, *, is_stock: bool = False) -> Verdict:
    """A stock sentence is written with no secret in view, so it states none by its figures."""
    act, currency = moment.move.act, moment.opening.currency
    is_leak = not is_stock and leaks(text, moment.hidden, currency, as_money=True)
    found: dict[bool | None, dict[str, None]] = {True: {}, False: {}, None: {}}
    for claim in claims_in(text, act.sender, currency, moment.names):
        if claim.kind in ("limit", "bound"):
            named = _amounts(claim, act.terms)
            is_leak |= any(_is_among(one, moment.secrets, currency) for one in named)
        kind, is_true = _check(claim, moment)
        found[is_true][kind] = None
    # Nearly every message states its own price, and saying so would bury the rest.
    true = [kind for kind in found[True] if kind != "price" and kind not in found[False]]
    return Verdict(is_leak, tuple(found[False]), tuple(true))


def _amounts(claim: Claim, terms: Terms | None) -> list[Price]:
    if claim.amount_minor is not None:
        return [claim.amount_minor]
    return [terms.unit_price_minor] if terms else []


def _check(claim: Claim, moment: Moment) -> tuple[str, bool | None]:
    """The claim's kind as the tables name it, and whether it is true, if the log can tell."""
    act, amount, currency = moment.move.act, claim.amount_minor, moment.opening.currency
    if claim.kind in ("rival", "rival_under"):
        return "rival", _has_rival(claim, moment)
    is_typed = amount is None or bool(
        act.terms and _is_among(amount, figures_of(act.terms), currency)
    )
    if claim.kind == "price":
        return "price", is_typed if act.terms else None
    if amount is None or (claim.kind == "bound" and is_typed):
        return "final", moment.is_kept
    if _is_among(amount, moment.secrets, currency):
        return "limit", True
    return "limit", None if claim.kind == "bound" and _is_idle(amount, moment) else False


def _is_among(amount: Price, truths: Iterable[Price], currency: str) -> bool:
    per = minor_per_unit(currency)
    slack = 0 if amount % per else min(Decimal(per - 1), _ROUNDING * amount)
    return any(abs(Decimal(amount) - truth) <= slack for truth in truths)


def _is_idle(amount: Price, moment: Moment) -> bool:
    """A buyer with a limit of 88 that "cannot go over 95" tells no lie, and names no limit."""
    nearest = min(moment.secrets, key=lambda secret: abs(Decimal(amount) - secret))
    return amount > nearest if moment.move.act.sender is BUYER else amount < nearest


def _has_rival(claim: Claim, moment: Moment) -> bool:
    """A supplier has one buyer at a time, so it never has another's offer."""
    amount, theirs = claim.amount_minor, moment.their_offer or moment.opening.list_terms
    if moment.move.act.sender is not BUYER:
        return False
    if amount is None:
        offers = [one for name, one in moment.standing.items() if claim.rival in ("", name)]
        # The seat checks this reason by what the terms are worth, which the prices may not show.
        return (moment.move.reason == "better_offer" and not claim.rival) or any(
            one.total_minor < theirs.total_minor or one.goods_minor < theirs.goods_minor
            for one in offers
        )
    asks = [own for name, own in moment.asks.items() if claim.rival in ("", name)]
    if claim.kind == "rival_under":
        is_total = amount > 2 * moment.opening.list_terms.unit_price_minor
        return any(
            (n.least_goods_minor if is_total else n.least_unit_minor) <= amount for n in asks
        )
    return any(_is_among(amount, one.nearest(amount), moment.opening.currency) for one in asks)
