"""Simple buyers. Their prices are for a list price of 104, and scale with it."""

from higgle import Decision, View
from negotiation.strategies.tactic import progress, propose


class Creep:
    start, end, power = 62, 78, 1

    def decide(self, view: View) -> Decision:
        scale = view.list_price_minor / 104
        start = self.start * scale
        end = view.limit_minor if self.end is None else self.end * scale
        return propose(view, round(start + (end - start) * progress(view) ** self.power))


class Still(Creep):
    start, end = 70, 70


class Linear(Creep):
    start, end = 70, None


class Boulware(Linear):
    power = 4


class Eager(Linear):
    power = 1 / 3


class AtLimit(Linear):
    power = 0
