from itertools import pairwise
from random import Random

import pytest
from msgspec.structs import replace

from negotiation.strategies.strangers import erratic, playbook, theorist
from negotiation.strategies.tactic import direction
from negotiation.view import Offer, View
from protocol.rulebook import ACCEPT, BUYER, COUNTER, SUPPLIER, WALK_AWAY

SELLING = View(
    SUPPLIER, 1, 20, False, "Them", "Jeans", "USD", 100, 100_00, 100_00, 80_00, 80_50, None, "", 0
)
BUYING = replace(SELLING, side=BUYER, opening_minor=60_00, reserve_minor=79_50)
FAMILIES = [playbook, theorist, erratic]


def offer(price):
    return Offer("Either", 1, COUNTER, price, None, False, "")


def prices(negotiator, start=60_00, step=0, view=SELLING, **changes):
    """Its prices against a side that moves `step` a round. An acceptance is the last of them."""
    view = replace(view, **changes)
    for number in range(1, view.rounds + 1):
        theirs = start + step * (number - 1)
        if view.side is SUPPLIER or number > 1:
            view = replace(view, their_offers=(*view.their_offers, offer(theirs)))
        decision = negotiator.decide(replace(view, round=number))
        price = theirs if decision.move is ACCEPT else decision.unit_price_minor
        view = replace(view, my_offers=(*view.my_offers, offer(price)))
        if decision.move is ACCEPT:
            break
    return [mine.worth_minor for mine in view.my_offers]


def cuts(asks):
    return [before - after for before, after in pairwise([100_00, *asks]) if after != before]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rounds", [1, 2, 20, 200])
@pytest.mark.parametrize("view", [SELLING, BUYING])
def test_a_member_keeps_its_limit_and_its_concessions(family, rounds, view):
    sign = direction(view)
    for seed in range(15):
        member = family.draw(Random(seed))
        limit = (view.limit_minor, view.opening_minor, view.opening_minor - sign * 5_00)[seed % 3]
        case = replace(view, rounds=rounds, seed=seed, limit_minor=limit)
        named = prices(member, 80_00 + sign * 20_00, -sign * (25_00 // rounds), case)
        assert all(map(case.within_limit, named))
        assert all(sign * (after - before) >= 0 for before, after in pairwise(named[:-1]))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("ask", "move"), [(80_00, ACCEPT), (80_01, WALK_AWAY)])
def test_at_the_close_a_buyer_takes_only_what_is_within_its_limit(family, ask, move):
    view = replace(
        BUYING, round=20, closing=True, my_offers=(offer(70_00),), their_offers=(offer(ask),)
    )
    assert {family.draw(Random(seed)).decide(view).move for seed in range(20)} == {move}


def test_shrinking_concessions_shrink_by_their_ratio():
    assert cuts(prices(playbook.Shrinking(0.7, 3, 0.5, 0.8))) == [8_00, 4_00, 2_00]


def test_tiers_give_one_discount_a_level_and_do_not_escalate_a_small_gap():
    tiers = playbook.Tiers(0.9, 3, 0.01)
    assert cuts(prices(tiers)) == [6_00] * 3
    assert prices(tiers, start=93_50) == [94_00, 93_50]


def test_a_sweetener_comes_late_and_outweighs_the_trickle():
    *trickle, sweetener = cuts(prices(playbook.Sweetener(0.9, 0.2, 0.9)))
    assert len(trickle) == 17
    assert sweetener > sum(trickle)


def test_give_to_get_pays_for_movement_and_then_splits_the_difference():
    script = playbook.GiveToGet(0.9, 0.5, 0.8)
    assert prices(script, start=84_00)[:16] == [98_00] * 15 + [91_00]
    assert cuts(prices(script, step=1_00))[1:10] == [50] * 9


def test_rubinstein_asks_more_the_more_patient_it_is():
    patient, even = (prices(theorist.Rubinstein(1, rate, 0.5))[0] for rate in (0.1, 0.5))
    assert patient > even == pytest.approx(90_00, abs=20)


def test_zeuthen_concedes_only_when_it_has_more_to_lose():
    assert prices(theorist.Zeuthen(1, 2), start=90_00)[0] == 99_00
    assert prices(theorist.Zeuthen(3, 2), start=90_00)[0] == 100_00


def test_a_screener_cuts_its_margin_by_a_constant_factor():
    assert prices(theorist.Screener(1 / 16), rounds=4) == [90_00, 85_00, 82_50, 81_25]


@pytest.mark.parametrize("member", range(12))
def test_an_erratic_path_varies_with_the_seed_and_repeats_with_it(member):
    negotiator = erratic.draw(Random(member))
    paths = [tuple(prices(negotiator, seed=seed % 8)) for seed in range(16)]
    assert paths[:8] == paths[8:]
    assert len(set(paths)) > 3


def test_a_random_trader_quotes_all_over_its_room():
    asks = [prices(erratic.RandomTrader(1, 200), rounds=50, seed=seed)[0] for seed in range(30)]
    assert min(asks) < 83_00 < 97_00 < max(asks)


def test_a_noisy_conceder_stays_within_its_noise_of_the_curve():
    asks = prices(erratic.Noisy(1, 1, 0.1))
    assert 50 < max(abs(ask - (99_00 - 1_00 * n)) for n, ask in enumerate(asks)) <= 2_00


def test_a_moody_conceder_sulks_more_at_a_side_that_stands_still():
    moody = erratic.Moody(0.9, 8, 0.7)
    still, moving = (
        sum(len(cuts(prices(moody, step=step, seed=seed))) for seed in range(10))
        for step in (0, 10)
    )
    assert still < 0.75 * moving


def test_an_impulsive_conceder_gives_everything_in_a_few_lurches():
    lurches = cuts(prices(erratic.Impulsive(0.9, 3)))
    assert len(lurches) <= 3
    assert sum(lurches) == 18_00
