"""Steps a second in `higgle.env`, against the buyer's decisions a second in the plain driver.

Both play the same purchases of `panel` with the same moves, taking turns in one process. The plain
driver's buyer makes no observation, so the ratio counts all that the environment adds.
"""

from statistics import median
from time import process_time

import higgle
from higgle.world.simulation import Simulation

EPISODES, TURNS = 200, 5
ACTION = 3


class Steady:
    def decide(self, view: higgle.View) -> higgle.Decision:
        return higgle.TrainedNegotiator.decision_for(view, ACTION)


def rates() -> tuple[float, float]:
    """The environment's and the plain driver's."""
    env, simulation = higgle.env("panel"), Simulation(higgle.load_scenario("panel"))
    simulation.buyer_negotiator = Steady
    began, steps = process_time(), 0
    for seed in range(EPISODES):
        env.reset(options={"purchase_seed": seed})
        steps += 1
        while not env.step(ACTION)[2]:
            steps += 1
    middle = process_time()
    for seed in range(EPISODES):
        simulation.play(seed)
    return steps / (middle - began), steps / (process_time() - middle)


def measure() -> tuple[float, list[float]]:
    """The environment's steps a second, and each turn's ratio."""
    turns = [rates() for _ in range(TURNS)]
    return median(own for own, _ in turns), [own / plain for own, plain in turns]


if __name__ == "__main__":
    steps, ratios = measure()
    print(f"{steps:,.0f} steps a second, {median(ratios):.2f} times the plain driver's.")
