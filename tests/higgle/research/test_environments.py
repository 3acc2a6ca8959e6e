import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils.conversions import parallel_to_aec

import higgle
from higgle import Decision, HiggleError, InputError, TrainedNegotiator
from higgle.world.simulation import Simulation
from negotiation.strategies.time_based import TimeBased
from tests import markets

SHORT = {"rounds": 6}
COMING_AND_GOING = markets.settings(
    {},
    {"fixed_cost": 300, "patience": 2},
    {"name": "Late", "count": 2, "enters": {"uniform": [2, 4]}},
    periods=6,
)


def episode(env, act, **reset):
    observation, _ = env.reset(**reset)
    seen, is_over = [observation.tolist()], False
    while not is_over:
        observation, reward, is_over, _, info = env.step(act(observation))
        seen.append(observation.tolist())
    return seen, reward, info


@pytest.mark.parametrize(
    ("scenario", "seat"), [("panel", "buyer"), ("panel", "supplier"), ("compressor", "buyer")]
)
def test_gymnasiums_checker_has_nothing_to_say(scenario, seat):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(higgle.env(scenario, seat=seat))


def test_pettingzoos_checkers_pass_while_suppliers_enter_and_leave():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(higgle.market_env(overrides=markets.settings()), num_cycles=10)
    parallel_api_test(higgle.market_env(overrides=COMING_AND_GOING), num_cycles=10)
    parallel_seed_test(lambda: higgle.market_env(overrides=COMING_AND_GOING))
    with warnings.catch_warnings():
        # It would have agents named as in "player_0".
        warnings.simplefilter("ignore")
        api_test(parallel_to_aec(higgle.market_env(overrides=markets.settings())), num_cycles=10)


@pytest.mark.parametrize("seat", ["buyer", "supplier"])
def test_an_episode_is_the_purchase_that_the_plain_driver_makes(seat):
    linear = {"buyer.negotiator": "linear", "suppliers.0.negotiator": "linear", **SHORT}
    env, plain = (
        higgle.env("panel", seat, overrides=linear),
        Simulation(higgle.load_scenario("panel", linear)),
    )
    rewards = []
    for seed in range(8):
        _, reward, _ = episode(
            env, lambda _: TimeBased().decide(env.view), options={"purchase_seed": seed}
        )
        assert env._driver.purchase.deals == [
            n.deal for n in plain.play(seed).ledger.reservations("simulated")
        ]
        rewards.append(reward)
    assert max(rewards) > 0 <= min(rewards)


def test_a_seed_gives_the_same_episodes_and_another_seed_others():
    def episodes(seed):
        env = higgle.env(overrides=SHORT)
        return [episode(env, lambda _: 4, seed=one) for one in (seed, None, None)]

    assert episodes(1) == episodes(1) != episodes(2)
    assert episodes(1)[0] != episodes(1)[1]


@settings(max_examples=15)
@given(st.lists(st.integers(0, 8), min_size=30, max_size=30), st.integers(0, 99))
def test_a_buyer_observes_neither_its_cap_nor_a_cost(actions, seed):
    """These suppliers never move, so nothing that it may know differs between the two worlds."""

    def seen(cost, cap):
        stone = {"list_price": 104, "cost": cost, "negotiator": {"kind": "holder", "margin": 1}}
        suppliers = [stone | {"name": name} for name in "AB"]
        env = higgle.env(overrides={"suppliers": suppliers, "buyer.hard_cap": cap, **SHORT})
        script = iter(actions)
        return episode(env, lambda _: next(script), seed=seed)

    assert seen(60, 89) == seen(95, 120)


def test_a_supplier_observes_nothing_of_the_buyers_limit_or_a_rivals_cost():
    def seen(limit, rivals_cost):
        still = {"buyer.negotiator": {"kind": "holder", "margin": 1}, "buyer.target_price": 60}
        secrets = {"buyer.reservation_price": limit, "suppliers.1.cost": rivals_cost}
        return episode(
            higgle.env(seat="supplier", overrides=still | secrets | SHORT), lambda _: 1, seed=3
        )

    assert seen(70, 90) == seen(75, 99)


def test_a_seller_in_a_market_observes_no_rivals_cost_and_no_buyers_value():
    def seen(value, rivals_cost):
        rival = {"name": "Rivals", "cost": rivals_cost}
        overrides = markets.settings({"reservation_price": value}, {"count": 1}, rival)
        env = higgle.market_env(groups=["Mills"], overrides=overrides)
        steps = [env.reset(seed=0)[0], *(env.step({"Mills 1": n})[0] for n in (20, 5, 10))]
        return [one["Mills 1"].tolist() for one in steps]

    assert seen(110, 60) == seen(150, 90)


def test_a_policy_plays_in_a_market_as_it_did_in_the_environment(tmp_path):
    (tmp_path / "p.py").write_text(
        "import higgle\nclass P(higgle.TrainedPricing):\n"
        "    def act(self, seen): return int(seen[4] * 40 + seen[2] * 100) % 21"
    )
    mills = {"cost": {"uniform": [60, 90]}, "stock": 30}
    played = markets.play({}, mills | {"pricing": f"{tmp_path}/p.py:P"}, periods=4, seed=5)
    env = higgle.market_env(overrides=markets.settings({}, mills, periods=4))
    (seen, _), profits = env.reset(options={"market_seed": 5}), []
    while env.agents:
        actions = {name: int(seen[name][4] * 40 + seen[name][2] * 100) % 21 for name in env.agents}
        seen, rewards, *_ = env.step(actions)
        profits += [round(100 * one) for one in rewards.values()]
    assert profits == played.column("listings", "surplus_minor")
    assert len(set(profits)) > 3


def test_the_hard_cap_stops_a_decision_that_is_stepped_by_hand():
    def ending(cap):
        env = higgle.env(overrides={"buyer.hard_cap": cap})
        return episode(env, lambda _: Decision.counter(103_00), seed=0)[1:]

    assert ending(102) == (0, {"deal": False})
    assert ending(103) == (pytest.approx(-15 / 104), {"deal": True, "unit_price_minor": 103_00})


@pytest.mark.parametrize("action", [-1, TrainedNegotiator.actions, 1.5, "hold", np.ones(2)])
def test_an_action_out_of_range_is_refused_and_the_episode_goes_on(action):
    env = higgle.env()
    env.reset(seed=0)
    with pytest.raises(InputError, match="from 0 to 9"):
        env.step(action)
    assert env.step(np.int64(1))[2] is False


@pytest.mark.parametrize(
    ("make", "fix"),
    [
        (lambda: higgle.env(seat="judge"), "There is no seat 'judge'"),
        (lambda: higgle.env("reverse-auction"), "take a supplier's seat"),
        (lambda: higgle.env(overrides={"mechanism": "posted-price"}), "use higgle.market_env"),
        (lambda: higgle.env().step(0), "Call reset"),
        (lambda: higgle.market_env(groups=["Mils"]), "Did you mean 'Mills'"),
        (lambda: higgle.market_env(overrides={"research.speech": "free"}), "set it to `guarded`"),
    ],
)
def test_a_mistake_names_its_fix(make, fix):
    with pytest.raises(HiggleError, match=fix):
        make()


def test_those_who_leave_see_the_period_that_they_left_in_though_the_market_goes_on():
    env = higgle.market_env(overrides=markets.settings({}, {"fixed_cost": 10}, periods=10))
    env.reset(seed=0)
    while env.agents:
        seen, _, left, _, _ = env.step(dict.fromkeys(env.agents, 0))
    assert (set(left.values()), seen["Mills 1"][0]) == ({True}, pytest.approx(0.3))


def test_a_supplier_can_stay_in_a_reverse_auction_and_win_it():
    env = higgle.env(seat="supplier", overrides={"mechanism": "reverse-auction"})

    def act(_):
        mine, theirs = env.view.my_offers, env.view.their_offers
        return 8 if mine and theirs[-1].worth_minor >= mine[-1].worth_minor else 7

    assert max(episode(env, act, seed=seed)[1] for seed in range(10)) > 0


@pytest.mark.parametrize("make", [higgle.env, higgle.market_env])
def test_an_environment_in_use_can_be_pickled_into_a_new_one(make):
    env = make(overrides=SHORT, max_cost=1)
    first = env.reset(seed=1)
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).reset(seed=1), first)


def test_another_partys_broken_plugin_is_not_trained_on_in_silence(tmp_path):
    broken = markets.plugin(tmp_path, "def decide(self, view): 1 / 0")
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError.*mine.py"):
        episode(higgle.env(overrides={"suppliers.0.negotiator": broken, **SHORT}), lambda _: 1)
    env = higgle.market_env(overrides=markets.settings({"negotiator": broken}, mechanism="haggle"))
    env.reset()
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError.*mine.py"):
        env.step(dict.fromkeys(env.agents, 3))


def test_without_the_extra_only_the_environments_are_missing():
    program = """
import sys
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None
import higgle
higgle.TrainedNegotiator, higgle.market
for make in (higgle.env, higgle.market_env):
    try:
        make()
    except ImportError as error:
        print(error)
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert said.count("pip install 'higgle[rl]'") == 2
