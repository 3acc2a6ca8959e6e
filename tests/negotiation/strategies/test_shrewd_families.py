"""The bluffing, learning and haggling strangers, each against prices that are fixed beforehand."""

from itertools import pairwise, product
from random import Random

import pytest
from msgspec.structs import replace

from negotiation.strategies.strangers import bluffing, haggling, learning
from negotiation.strategies.time_based import TimeBased
from negotiation.view import Offer, View
from protocol.rulebook import ACCEPT, BUYER, COUNTER, SUPPLIER, WALK_AWAY
from tests.world import ITEM, World, causes, priced

FAMILIES = pytest.mark.parametrize("family", [bluffing, learning, haggling])
EAGER = {"pace": 1, "unit": 0.01, "near": 0.03, "keep": 0.1, "patience": 1}
STEADY = {"most": 0.95, "beta": 1, "doubt": 0}


def offers(prices):
    return tuple(
        Offer("", round, COUNTER, price, priced(price, 1), False, "")
        for round, price in enumerate(prices, 1)
    )


def play(negotiator, theirs, side=SUPPLIER, seed=0, scale=1, limit=None):
    """Its prices, and its last view and move, in as many rounds as `theirs` has prices."""
    opening, usual = (62_00, 90_00) if side is BUYER else (104_00, 80_00)
    opening, limit = int(opening * scale), int((limit or usual) * scale)
    facts = "Them", ITEM, "USD", 1, int(104_00 * scale), opening, limit, limit, None, "", seed
    theirs, mine, rounds = offers(int(price * scale) for price in theirs), [], len(theirs)
    for turn in range(1, rounds + 1 + (side is BUYER)):
        view = View(side, min(turn, rounds), rounds, turn > rounds, *facts)
        view = replace(view, my_offers=offers(mine), their_offers=theirs[: turn - (side is BUYER)])
        decision = negotiator.decide(view)
        if decision.move is not COUNTER:
            break
        mine.append(decision.unit_price_minor)
    return mine, view, decision.move


def asks(negotiator, bids=(60_00,) * 20, **setting):
    return play(negotiator, bids, **setting)[0]


def steps(prices):
    return [before - after for before, after in pairwise([104_00, *prices])]


def line(start, end, rounds=20, power=1):
    return [start + round((end - start) * (n / max(rounds - 1, 1)) ** power) for n in range(rounds)]


def kinds(family):
    return {type(one): one for one in (family.draw(Random(n)) for n in range(30))}.values()


@FAMILIES
def test_a_seed_draws_one_member_from_several_kinds(family):
    assert family.draw(Random(1)) == family.draw(Random(1)) != family.draw(Random(2))
    assert len(kinds(family)) >= 3


@FAMILIES
@pytest.mark.parametrize("side", [BUYER, SUPPLIER])
def test_no_member_passes_its_limit_or_takes_back_a_concession(family, side):
    settings = [(1, 1), (2, 1), (20, 0.001), (20, 1), (20, 10_000), (200, 1)]
    ends = (104_00, 85_00) if side is BUYER else (60_00, 85_00)
    for one, (rounds, scale), limit in product(kinds(family), settings, [61_00, 88_00, 105_00]):
        if rounds == 200 and limit != 88_00:
            continue
        mine, view, move = play(one, line(*ends, rounds), side, scale=scale, limit=limit)
        assert mine == sorted(mine, reverse=side is SUPPLIER)
        assert all(type(price) is int and price > 0 and view.within_limit(price) for price in mine)
        if move is ACCEPT or view.closing:
            assert (move is ACCEPT) == view.within_limit(view.their_offers[-1].worth_minor)


@FAMILIES
def test_every_kind_closes_a_deal_on_either_side(family):
    for one in kinds(family):
        for buyer, supplier in [(lambda one=one: one, TimeBased), (TimeBased, lambda one=one: one)]:
            world = World()
            world.add_supplier(76_00, supplier)
            log = world.buy(buyer, rounds=12, reservation=94_00)
            assert log.winner, (one, causes(log))


@FAMILIES
def test_a_buyer_raises_no_bid_above_a_rivals_ask(family):
    for one in kinds(family):
        _, view, _ = play(one, [104_00], BUYER)
        view = replace(view, closing=False, round=2, rounds=2, my_offers=offers([62_00]))
        view = replace(view, their_offers=offers([91_00]), rival_offers=offers([63_00]))
        assert one.decide(view).unit_price_minor == 63_00


def test_a_false_limit_is_held_and_then_passed():
    prices = asks(bluffing.FalseLimit(most=0.9, shown=0.5, until=0.75))
    assert set(prices[9:15]) == {92_00}
    assert prices[-1] == 82_40


def test_a_false_deadline_brings_a_rush_and_then_a_lull():
    given = steps(asks(bluffing.FalseDeadline(most=0.9, acts=2, shrink=0.5)))
    assert given[9] == max(given) > 50 * given[10]
    assert given[19] > 50 * given[10]


def test_a_shader_takes_a_price_that_it_would_not_offer():
    shader = bluffing.Shader(most=0.9, shown=0.5, beta=1)
    prices, _, move = play(shader, [86_00] * 20)
    assert move is ACCEPT
    assert min(prices) > 92_00
    assert asks(shader)[-1] == 82_40


def test_false_patience_fails_at_a_seeded_time_and_less_while_they_concede():
    poser = bluffing.FalsePatience(most=0.9, shown=0.25, nerve=0.4)
    stood = {asks(poser, seed=seed).count(98_00) for seed in range(10)}
    assert min(stood) >= 8
    assert len(stood) > 2
    assert asks(poser, line(60_00, 70_00))[-2] > asks(poser)[-2]


@pytest.mark.parametrize("end", [85_00, 95_00])
@pytest.mark.parametrize(
    ("learner", "power"),
    [
        (learning.Bayesian(**STEADY, power=2, noise=0.002), 2),
        (learning.CurveFitter(**STEADY, faith=1), 0.5),
        (learning.CurveFitter(**STEADY, faith=1), 3),
        (learning.ZoneSplitter(**STEADY, claim=1), 1),
    ],
)
def test_a_learner_finds_their_limit_from_half_of_a_curve(learner, power, end):
    _, view, _ = play(learner, [60_00] * 20)
    view = replace(view, round=10, their_offers=offers(line(60_00, end, power=power)[:10]))
    assert learner.aim(view) == pytest.approx(end, abs=1_50)
    richer, poorer = (asks(learner, line(60_00, end + more, power=power)) for more in (5_00, 0))
    assert richer[12] > poorer[12]


def test_a_zone_splitter_claims_its_share_of_the_zone():
    splitter = learning.ZoneSplitter(**STEADY, claim=0.75)
    _, view, _ = play(splitter, line(60_00, 100_00))
    assert splitter.aim(view) == pytest.approx(95_00, abs=10)


def test_a_splitter_meets_halfway_once_the_gap_is_small():
    splitter = haggling.Splitter(**EAGER, share=0.25)
    assert asks(splitter, [88_00] * 20)[:4] == [100_00, 97_00, 95_00, 93_00]
    assert play(splitter, [98_00] * 20)[::2] == ([101_00], ACCEPT)


def test_a_dwindlers_steps_shrink():
    dwindler = haggling.Dwindler(**EAGER, first=8 / 104, shrink=0.5)
    assert steps(asks(dwindler))[:4] == [8_00, 4_00, 2_00, 1_00]


def test_a_matcher_moves_again_only_when_they_do():
    matcher = haggling.Matcher(**EAGER, first=4 / 104, ratio=0.5)
    assert steps(asks(matcher, [60_00] * 3 + [66_00] * 17))[:5] == [4_00, 0, 0, 3_00, 0]


def test_a_firm_haggler_moves_once_and_holds_until_the_last_round():
    prices = asks(haggling.Firm(**EAGER, share=0.25, times=1))
    assert set(prices[:-1]) == {93_00}
    assert prices[-1] < 93_00


def test_hagglers_name_a_few_round_prices():
    for one in kinds(haggling):
        prices = asks(one, line(60_00, 79_00))
        assert all(price % 50 == 0 for price in prices)
        assert 1 < len(set(prices)) < 10


def test_hagglers_leave_a_wide_gap_more_often_than_a_narrow_one():
    firm = haggling.Firm(**EAGER | {"patience": 0.5}, share=0.4, times=2)
    wide, narrow, affordable = (
        sum(play(firm, [bid] * 6, seed=seed)[2] is WALK_AWAY for seed in range(100))
        for bid in (40_00, 79_00, 80_00)
    )
    assert wide > narrow > affordable == 0
