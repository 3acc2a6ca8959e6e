"""What theory says a supplier should do in each auction. `buyer_agent.mechanisms` has the rules."""

from msgspec import Struct

from negotiation.view import Decision, View


class ClockBidder(Struct):
    """Stays in while the clock is above its cost, and bids its cost on the way out.

    That is the dominant strategy, since the winner is paid the runner-up's bid: Vickrey, 1961.
    """

    def decide(self, view: View) -> Decision:
        call = view.their_offers[-1].worth_minor
        if _is_awarded(view):
            return Decision.accept(why="The auction's price is no less than my bid.")
        if call < view.limit_minor:
            return Decision.counter(view.limit_minor, why="The clock has passed my cost.")
        return Decision.counter(call + 1, why="The clock has not passed my cost.")


class SealedBidder(Struct):
    """Quotes its cost and a share of the way to `highest_minor`, the dearest cost there can be.

    With uniform costs, a share of 1/n is the equilibrium of a first-price auction of n bidders.
    """

    highest_minor: int
    share: float

    def decide(self, view: View) -> Decision:
        if _is_awarded(view):
            return Decision.accept(why="The auction's price is no less than my bid.")
        markup = round(self.share * max(self.highest_minor - view.limit_minor, 0))
        quote = min(view.limit_minor + markup, view.list_price_minor)
        return Decision.counter(quote, why="My cost, and the markup that pays best on average.")


class Poster(Struct):
    """Sells at its list price."""

    def decide(self, view: View) -> Decision:
        return Decision.counter(view.list_price_minor, why="That is the posted price.")


def _is_awarded(view: View) -> bool:
    mine = view.my_offers
    return bool(mine) and view.their_offers[-1].worth_minor >= mine[-1].worth_minor
