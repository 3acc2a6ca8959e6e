"""The offers that a policy allows for one order. Every floor and ceiling here is a predicate."""

from decimal import Decimal
from fractions import Fraction
from math import ceil, floor

from msgspec import Struct

from negotiation.seat import Stance
from negotiation.valuation import Valuation, per_for
from negotiation.view import Feasible
from protocol.money import FINEST, Price, price_of, scaled
from protocol.options import as_number
from protocol.rulebook import SUPPLIER
from protocol.terms import Negotiable, Terms, ladder_of, same_order, stays_whole
from supplier_agents.basket import Basket
from supplier_agents.markup import Markup
from supplier_agents.policy import Policy

_PRICE_ALONE = Policy()
_ALL = Fraction(1)


class Assessment(Struct, frozen=True, gc=False):
    """`discount` is a share of the goods at list, and counts what is given away in terms."""

    veto: str | None
    discount: Fraction
    needs_approval: bool


class Region:
    """`negotiable` is what the session opened with: by default, all that the policy would.

    With nobody to ask (`can_ask` false), what needs approval is out of reach.
    """

    def __init__(
        self,
        basket: Basket,
        list_terms: Terms,
        negotiable: tuple[Negotiable, ...] | None = None,
        can_ask: bool = True,
    ) -> None:
        policy = basket.policy or _PRICE_ALONE
        self._product, self._policy = basket.products[0], policy
        self._is_price_alone = basket.policy is None
        self._listed, goods = list_terms, list_terms.goods_minor
        self._goods_minor = goods
        self._goods = list(zip(basket.products, list_terms.lines, strict=True))
        place, shipping = list_terms.destination, basket.shipping_minor
        allowed = policy.negotiable(place, shipping) if policy.costs else ()
        negotiable = allowed if negotiable is None else negotiable
        costs = {
            term.name: {o: -policy.costs[term.name][o].on(goods) for o in term.options}
            for term in allowed
        }
        per = per_for(list_terms.lines, [one.cost_minor for one, _ in self._goods])
        self.valuation = Valuation(SUPPLIER, list_terms, negotiable, costs, shipping, per)
        # Whether an offer's worth to the supplier can be other than its price.
        self.is_weighed = basket.policy is not None or per > 1
        self._open = {term.name for term in negotiable} & costs.keys()
        self.cost_minor = sum([one.cost_minor * line.quantity for one, line in self._goods])
        self.floor_minor = self._with_margin(self.cost_minor)
        self._list_net_minor = self.valuation.net_minor(list_terms)
        ceiling = policy.max_discount
        self._unaided = self._utmost = _ALL if ceiling is None else Fraction(ceiling)
        if can_ask and policy.max_discount_with_approval:
            self._utmost = max(self._unaided, Fraction(policy.max_discount_with_approval))
        # The lowest price that passes on the list terms. Most offers are judged by this alone.
        self._ladder, self._least_on_list_minor = ladder_of(list_terms), self._product.cost_minor
        self._last_lowest: dict[Fraction, tuple[dict[str, str] | None, Terms]] = {}
        if self.is_weighed:
            lowest = self._lowest(list_terms.options, self._utmost)
            self._least_on_list_minor = lowest.unit_price_minor

    def stance(self, seed: int, situation: str, secret: str = "") -> Stance:
        """A supplier with a `secret` is served, so its buyers choose the number of rounds."""
        markup, product = Markup(seed, secret), self._product
        if self.is_weighed:
            limit = self._least_equivalent(self.floor_minor, self._utmost)
            deepest = markup.discount(product, self._utmost)
            reserve = self._least_equivalent(self._marked_up_floor(markup), deepest)
            opening = max(self.valuation.equivalent(self._listed), limit)
        else:
            opening, limit = int(self._listed.unit_price_minor), int(product.cost_minor)
            reserve = int(markup.cost_minor(product, opening))
        return Stance(opening, limit, reserve, seed, None, situation, bool(secret))

    def veto(self, terms: Terms) -> str | None:
        """Why the supplier must not make this offer for the order, or None if it may."""
        price = terms.lines[0].unit_price_minor
        if price >= self._least_on_list_minor and terms == self._ladder[price]:
            return None
        return self.assess(terms).veto

    def prohibited(self, terms: Terms) -> list[str]:
        """What is asked that the supplier does not offer, such as `payment_terms: net_45`."""
        listed, asked, costs = self._listed.options, terms.options, self.valuation.worths
        found = [
            f"{name}: {asked.get(name)}"
            for name in {**asked, **listed}
            if asked.get(name) != listed.get(name)
            and not (name in self._open and asked.get(name) in costs[name])
        ]
        if terms.promotions != self._listed.promotions:
            found.append(f"promotions: {', '.join(terms.promotions)}")
        if self._is_price_alone and terms.shipping_minor != self._listed.shipping_minor:
            found.append("another charge for shipping")
        if not same_order(terms, self._listed):
            found.append("another order")
        return found

    def assess(self, terms: Terms) -> Assessment:
        goods, net = self._goods_minor, self.valuation.net_minor(terms)
        # Cheaper terms do not excuse a deeper cut in price, and dearer ones add to it.
        given = max(goods - terms.goods_minor, self._list_net_minor - net)
        discount = Fraction(given) / Fraction(goods)
        veto = None
        if prohibited := self.prohibited(terms):
            veto = f"Stopped terms that the supplier does not offer ({'; '.join(prohibited)})."
        elif net < self.floor_minor:
            veto = "Stopped an offer whose net value is below the floor."
            veto = "Stopped a price below cost." if self._is_price_alone else veto
        elif discount > self._utmost:
            veto = "Stopped a discount over the ceiling."
        return Assessment(veto, discount, discount > self._unaided)

    def covers_floor(self, terms: Terms) -> bool:
        return self.valuation.net_minor(terms) >= self.floor_minor

    def allows(self, terms: Terms) -> bool:
        return self.assess(terms).veto is None

    def nearest(self, terms: Terms, firm: bool) -> Terms:
        """Only an offer that the buyer can bind is worth a person's time."""
        lowest = self._lowest(terms.options, self._utmost if firm else self._unaided)
        return lowest if terms.unit_price_minor < lowest.unit_price_minor else terms

    def offers(self, proposal: Terms) -> tuple[Feasible, ...]:
        """The nearest that the agent can come alone, and nearer in price with approval."""
        asked, costs = proposal.options, self.valuation.worths
        closest = {name: _closest(asked.get(name, ""), costs[name]) for name in self._open}
        cheapest = {name: max(costs[name], key=costs[name].__getitem__) for name in self._open}
        price = proposal.unit_price_minor
        wanted = [self.valuation.terms_at(price, options) for options in (closest, cheapest)]
        best = self.nearest(wanted[0], firm=False)
        offers = [best]
        for firm in (False, True):
            for terms in wanted:
                if (terms := self.nearest(terms, firm)).unit_price_minor < best.unit_price_minor:
                    offers.append(best := terms)
        return tuple(Feasible(terms, self.assess(terms).needs_approval) for terms in offers)

    def in_place_of(self, refused: Terms, proposal: Terms) -> Terms:
        """The agent's own answer to the proposal, and worth no less to it than the refused offer.

        A refusal must not bring the buyer nearer to the floor than the negotiator chose to go.
        """
        unaided, valuation = self.offers(proposal)[0].terms, self.valuation
        as_good = valuation.terms_for(valuation.equivalent(refused), unaided.options)
        return max(unaided, as_good, key=lambda terms: terms.unit_price_minor)

    def _least_equivalent(self, floor_minor: Price, discount: Fraction) -> int:
        listed = self._listed
        deepest = Fraction(self._list_net_minor) - discount * Fraction(listed.goods_minor)
        least = max(Fraction(floor_minor), deepest)
        worth = ceil(least * self.valuation.per / listed.quantity)
        if least <= self._list_net_minor:
            # Rounding up must not take an order of several lines over its own list prices.
            worth = min(worth, self.valuation.equivalent(listed))
        return max(worth, 1)

    def _marked_up_floor(self, markup: Markup) -> Price:
        """Line by line. Were the whole order capped at its list total, a buyer could find the true
        floor by varying the quantities until that cap gave way.
        """
        options, policy = self._listed.options, self._policy
        on_terms = sum(own[options[n]].share for n, own in policy.costs.items() if n in options)
        kept, cost = (1 - on_terms) * (1 - Fraction(policy.min_margin)), []
        for product, line in self._goods:
            is_small = line is not self._listed.lines[0] and not stays_whole(line.unit_price_minor)
            per = FINEST if is_small else self.valuation.per
            covered = price_of(floor(Fraction(line.unit_price_minor) * per * kept), per)
            cost.append(markup.cost_minor(product, covered, per) * line.quantity)
        return self._with_margin(sum(cost))

    def _with_margin(self, cost_minor: Price) -> Price:
        margin = self._policy.min_margin
        if not margin:
            return cost_minor
        return scaled(self._as_fine(cost_minor), 1 / (1 - Fraction(margin)), ceil)

    def _as_fine(self, amount_minor: Price) -> Price:
        """Where prices are fine, so are limits. One rounded to a cent would pass the reserve on a
        small order, and a buyer that tried several quantities could read it off the asks.
        """
        return Decimal(amount_minor) if self.valuation.per > 1 else amount_minor

    def _lowest(self, options: dict[str, str], ceiling: Fraction) -> Terms:
        """The last answer for each ceiling is kept, since a turn asks for it many times."""
        asked, lowest = self._last_lowest.get(ceiling, (None, self._listed))
        if asked != options:
            valuation = self.valuation
            least = self._least_goods(valuation.beside_minor(options), ceiling)
            lowest = valuation.terms_at(valuation.price_over(least), options)
            self._last_lowest[ceiling] = options, lowest
        return lowest

    def _least_goods(self, beside_minor: Price, ceiling: Fraction) -> Price:
        """The least that the goods may come to, when the rest of an offer nets `beside_minor`."""
        goods = self._goods_minor
        room = scaled(self._as_fine(goods), ceiling)
        return max(goods - room, max(self.floor_minor, self._list_net_minor - room) - beside_minor)


def _closest(asked: str, allowed: dict[str, int]) -> str:
    """By number where there is one, as `net_45` has. Failing that, the listed option."""
    if asked in allowed:
        return asked
    numbers = {o: n[0] for o in (asked, *allowed) if (n := as_number(o.rpartition("_")[2]))}
    if (wanted := numbers.pop(asked, None)) is None or not numbers:
        return next(iter(allowed))
    return min(numbers, key=lambda option: abs(numbers[option] - wanted))
