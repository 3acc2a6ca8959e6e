import pytest

from higgle import Decision
from negotiation.valuation import Worth
from tests.world import World, accepts_anything, following


@pytest.mark.parametrize(
    ("term", "named"),
    [("payment_terms", "payment_terms: prepaid"), ("credit", "credit: not offered")],
)
def test_a_veto_of_terms_names_the_term_and_its_option(term, named):
    world = World()
    world.add_supplier(70_00, following([Decision.hold()]), list_price=80_00)
    log = world.buy(accepts_anything, priorities={term: {"net_90": Worth()}})
    (veto,) = log.guards
    assert veto.detail.endswith(f"that the buyer rules out ({named}).")
