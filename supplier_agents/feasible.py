"""The offers that a policy allows for one order. Every floor and ceiling here is a predicate."""

from fractions import Fraction
from math import ceil, floor

from msgspec import Struct

from negotiation.stance import Stance
from negotiation.valuation import Valuation, price_over
from negotiation.view import Feasible
from protocol.options import as_number
from protocol.rulebook import SUPPLIER
from protocol.terms import Negotiable, Terms, same_order, vary
from supplier_agents.markup import Markup
from supplier_agents.policy import Policy, Product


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
        product: Product,
        list_terms: Terms,
        negotiable: tuple[Negotiable, ...] | None = None,
        can_ask: bool = True,
    ) -> None:
        policy = product.policy or Policy()
        self._product, self._policy = product, policy
        self._listed, goods = list_terms, list_terms.goods_minor
        allowed = policy.negotiable(list_terms.destination, product.shipping_minor)
        negotiable = allowed if negotiable is None else negotiable
        costs = {
            term.name: {o: -policy.costs[term.name][o].on(goods) for o in term.options}
            for term in allowed
        }
        self.valuation = Valuation(SUPPLIER, list_terms, negotiable, costs, product.shipping_minor)
        self._open = {term.name for term in negotiable} & costs.keys()
        self.cost_minor = product.cost_minor * list_terms.quantity + sum(
            product.line(line.item).cost_minor * line.quantity for line in list_terms.lines
        )
        self.floor_minor = ceil(self.cost_minor / (1 - policy.min_margin))
        self._list_net_minor = self.valuation.net_minor(list_terms)
        self._unaided = policy.max_discount
        self._utmost = max(self._unaided, (can_ask and policy.max_discount_with_approval) or 0)

    def stance(self, seed: int, situation: str, secret: str = "") -> Stance:
        markup = Markup(seed, secret)
        limit = self._least_equivalent(self.floor_minor, self._utmost)
        deepest = markup.discount(self._product, self._utmost)
        reserve = self._least_equivalent(self._marked_up_floor(markup), deepest)
        opening = max(self.valuation.equivalent(self._listed), limit)
        return Stance(opening, limit, seed, None, situation, reserve)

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
        if not same_order(terms, self._listed):
            found.append("another order")
        return found

    def assess(self, terms: Terms) -> Assessment:
        goods, net = self._listed.goods_minor, self.valuation.net_minor(terms)
        # Cheaper terms do not excuse a deeper cut in price, and dearer ones add to it.
        discount = Fraction(max(goods - terms.goods_minor, self._list_net_minor - net), goods)
        veto = None
        if prohibited := self.prohibited(terms):
            veto = f"Stopped terms that the supplier does not offer ({'; '.join(prohibited)})."
        elif not self.covers_floor(terms):
            veto = "Stopped an offer whose net value is below the floor."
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
        wanted = [self._at(proposal.unit_price_minor, options) for options in (closest, cheapest)]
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

    def _least_equivalent(self, floor_minor: int, discount: Fraction | int) -> int:
        least = max(floor_minor, self._list_net_minor - discount * self._listed.goods_minor)
        return max(ceil(Fraction(least) / self._listed.quantity), 1)

    def _marked_up_floor(self, markup: Markup) -> int:
        """Line by line. Were the whole order capped at its list total, a buyer could find the true
        floor by varying the quantities until that cap gave way.
        """
        product, listed, policy = self._product, self._listed, self._policy
        options, left = listed.options, 1 - policy.min_margin
        on_terms = sum(own[options[n]].share for n, own in policy.costs.items() if n in options)
        main = (product, listed.unit_price_minor, listed.quantity)
        further = [(product.line(o.item), o.unit_price_minor, o.quantity) for o in listed.lines]
        cost = sum(
            markup.cost_minor(one, floor(price * (1 - on_terms) * left)) * quantity
            for one, price, quantity in (main, *further)
        )
        return ceil(cost / left)

    def _at(self, price_minor: int, options: dict[str, str]) -> Terms:
        return vary(self._listed, self.valuation.negotiable, price_minor, options)

    def _lowest(self, options: dict[str, str], ceiling: Fraction | int) -> Terms:
        listed, goods = self._listed, self._listed.goods_minor
        room = goods * ceiling.numerator // ceiling.denominator
        beside = self.valuation.net_minor(self._at(listed.unit_price_minor, options)) - goods
        least = max(goods - room, max(self.floor_minor, self._list_net_minor - room) - beside)
        return self._at(price_over(listed, least), options)


def _closest(asked: str, allowed: dict[str, int]) -> str:
    """By number where there is one, as `net_45` has. Failing that, the listed option."""
    if asked in allowed:
        return asked
    numbers = {o: n[0] for o in (asked, *allowed) if (n := as_number(o.rpartition("_")[2]))}
    if (wanted := numbers.pop(asked, None)) is None or not numbers:
        return next(iter(allowed))
    return min(numbers, key=lambda option: abs(numbers[option] - wanted))
