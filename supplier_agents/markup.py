"""The private amounts that a supplier's default negotiator keeps between its asks and its limits.

A buyer can ask as often as it likes, so it can learn whatever the asks depend on. They therefore
depend on a marked-up cost, and never on the cost. The markup is the same in every session, so that
there is nothing to average, and it is a share of the cost alone, so that another quantity, list
price or promotion gives no second equation.
"""

from fractions import Fraction

from msgspec import Struct

from protocol.money import Price, price_of
from protocol.names import name_key
from protocol.seeds import draw_between
from supplier_agents.policy import Product

_WHOLE = 10**9
_PERCENT = _WHOLE // 100
# Of the cost. The supplier's part is left after averaging over items that cost the same, and the
# item's part after learning another item's cost.
_SUPPLIERS_PART = (2 * _PERCENT, 7 * _PERCENT)
_ITEMS_PART = (0, 3 * _PERCENT)
# Of the deepest discount that is allowed.
_DISCOUNT_GIVEN = (80 * _PERCENT, 98 * _PERCENT)


class Markup(Struct, frozen=True, gc=False):
    """A simulation draws it from the supplier's `seed`. A served supplier adds its `secret`."""

    seed: int
    secret: str = ""

    def cost_minor(self, product: Product, covered_minor: Price, per: int = 1) -> Price:
        """The unit cost with its markup. `covered_minor` is the most that the list price covers.

        A list price that covers the cost is honoured, however little that leaves.
        """
        cost = product.cost_minor
        if product.cost_is_price:
            return cost
        share = self._draw(_SUPPLIERS_PART, "markup")
        share += self._draw(_ITEMS_PART, "markup", name_key(product.item))
        marked = price_of(int(cost * per * (_WHOLE + share)) // _WHOLE + 1, per)
        return min(marked, covered_minor) if cost <= covered_minor else marked

    def discount(self, product: Product, ceiling: Fraction) -> Fraction:
        """Drawn apart from the markup, since a ceiling is often a round figure, and guessable."""
        given = self._draw(_DISCOUNT_GIVEN, "discount", name_key(product.item))
        return ceiling * Fraction(given, _WHOLE) if ceiling < 1 else Fraction(1)

    def _draw(self, ends: tuple[int, int], *path: str) -> int:
        return draw_between(*ends, self.seed, self.secret, *path)
