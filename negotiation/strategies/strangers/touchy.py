"""Strangers that leave at an insulting offer, or when the other side stalls."""

from random import Random

from negotiation.strategies.blend import Blend
from negotiation.strategies.tactic import sometimes


def draw(random: Random) -> Blend:
    beta, keep = 2 ** random.uniform(-1.5, 1.5), sometimes(random, 0.4, 0, 0.15)
    insult, token = random.uniform(0.22, 0.4), random.uniform(0.002, 0.015)
    habits = random.choice(((insult, 0.0), (1.0, token), (insult, token)))
    return Blend(beta=beta, keep=keep, insult=habits[0], token=habits[1])
