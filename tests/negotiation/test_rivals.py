from higgle import Decision
from negotiation.view import Wait
from protocol.rulebook import OFFER_LIFETIME_SECONDS
from tests.world import World, following, playing

claims = following([Decision.counter(70_00, reason="better_offer")])


def rounds_told(tap):
    return [n for n, act in enumerate(tap.received, 1) if "better offer" in act.text]


def test_an_agreed_offer_that_has_lapsed_is_no_longer_held_up_as_better():
    world = World()

    def slow(view):
        world.now += OFFER_LIFETIME_SECONDS // 2 + 1
        return Decision.counter(99_00)

    world.add_supplier(60_00, following([Decision.accept()]), list_price=90_00)
    dear = world.add_supplier(80_00, playing(slow))
    world.buy(claims)
    assert rounds_told(dear) == [2]


def test_an_ask_that_the_buyer_has_countered_is_no_longer_held_up_as_better():
    def goes_quiet(view):
        if view.round > 2:
            return Wait("away", "Its owner is away.")
        return Decision.counter(80_00)

    world = World()
    world.add_supplier(60_00, playing(goes_quiet))
    dear = world.add_supplier(80_00, following([Decision.counter(99_00)]))
    world.buy(claims)
    assert rounds_told(dear) == [2, 3]
