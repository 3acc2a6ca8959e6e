"""A purchase whose views and decisions a test can read afterwards."""

from tests.world import World, playing, winner


def watched(make_negotiator, turns):
    def make():
        negotiator = make_negotiator()

        def decide(view):
            turns.append((view, negotiator.decide(view)))
            return turns[-1][1]

        return playing(decide)()

    return make


def haggle(buyer, *suppliers, rounds=20, **limits):
    """Each supplier is a cost and a negotiator. Gives the log, and the buyer's turns."""
    world, turns = World(), []
    for cost, negotiator in suppliers:
        world.add_supplier(cost, negotiator)
    return world.buy(watched(buyer, turns), rounds=rounds, **limits), turns


def price_paid(log):
    return None if log.winner is None else int(winner(log).last_price * 100)
