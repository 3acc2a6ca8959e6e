"""Train a buyer in `higgle.env`, on one CPU. docs/environments.md then enters it in a tournament.

    python examples/train_buyer.py [--generations 20] [--episodes 30]

The policy is a small table of weights, and is found by the cross-entropy method: try many, keep the
best, and draw the next generation from around those. The weights go to `buyer.json`, beside this
file, where the class `Trained` reads them.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import higgle

WEIGHTS = Path(__file__).with_name("buyer.json")
# Walking away is the last action, and is never better than holding.
SHAPE = (higgle.TrainedNegotiator.actions - 1, len(higgle.TrainedNegotiator.features) + 3)
CANDIDATES, KEPT = 40, 8
_LIMIT, _THEIRS, _RIVAL = map(
    higgle.TrainedNegotiator.features.index, ("limit", "their_price", "best_rival")
)


def act(weights, observation):
    """The action with the highest score. Gaps between prices are small, so they are magnified."""
    gaps = [10 * (observation[_THEIRS] - observation[other]) for other in (_LIMIT, _RIVAL)]
    return int(np.argmax(weights @ np.array([*observation, *gaps, 1])))


class Trained(higgle.TrainedNegotiator):
    def __init__(self):
        self.weights = np.array(json.loads(WEIGHTS.read_text()))

    def act(self, observation):
        return act(self.weights, observation)


def mean_reward(env, weights, seeds):
    total = 0.0
    for seed in seeds:
        (observation, _), is_over = env.reset(seed=seed), False
        while not is_over:
            observation, reward, is_over, _, _ = env.step(act(weights, observation))
        total += reward
    return total / len(seeds)


def train(generations, episodes):
    env, draws = higgle.env("panel", seat="buyer"), np.random.default_rng(0)
    centre, spread = np.zeros(SHAPE), np.ones(SHAPE)
    for generation in range(generations):
        # All of a generation meet the same suppliers, so that luck does not rank them.
        seeds = range(generation * episodes, (generation + 1) * episodes)
        candidates = centre + spread * draws.standard_normal((CANDIDATES, *SHAPE))
        rewards = np.array([mean_reward(env, one, seeds) for one in candidates])
        best = candidates[np.argsort(rewards)[-KEPT:]]
        centre, spread = best.mean(axis=0), best.std(axis=0) + 0.1
        print(f"Generation {generation + 1}: mean reward {rewards.mean():.4f}", flush=True)
    return centre


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--generations", type=int, default=20)
    parser.add_argument("--episodes", type=int, default=30)
    WEIGHTS.write_text(json.dumps(train(**vars(parser.parse_args())).tolist()))
    print(f"Wrote {WEIGHTS}.")
