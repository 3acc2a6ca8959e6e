"""An award as a mixed-integer program."""

from collections import defaultdict

from buyer_agent.allocation.problem import Allocation, Lot, Package, Problem, Quote
from buyer_agent.allocation.program import Program, Sum
from buyer_agent.allocation.rules import (
    Tier,
    award_of,
    part_of,
    share_limit,
    ticks,
    tiers_of,
    usable_offers,
    weight_of,
)


class Model:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.program = program = Program()
        self.limit = share_limit(problem)
        self.bought: list[Sum] = [{} for _ in problem.demand]
        self.bids: dict[str, Sum] = defaultdict(dict)
        self.offers: dict[int, Package] = {}
        self.quotes: list[tuple[Quote, list[tuple[int, int, int]]]] = []
        for quote in problem.quotes:
            self._add_quote(quote)
        for offer in usable_offers(problem):
            taken = program.variable(ticks(offer.cost_minor) + 0.001)
            self.offers[taken] = offer
            self.bids[offer.supplier][taken] = 1
            for line, quantity in offer.quantities.items():
                self.bought[line][taken] = quantity
        for terms, wanted in zip(self.bought, problem.demand, strict=True):
            program.require(terms, wanted.quantity, wanted.quantity)
        for terms in self.bids.values():
            program.require(terms, high=1)
        everyone = {taken: 1 for terms in self.bids.values() for taken in terms}
        program.require(everyone, high=problem.max_suppliers)

    def _add_quote(self, quote: Quote) -> None:
        problem, program = self.problem, self.program
        taken = program.variable(0.02)
        self.bids[quote.supplier][taken] = 1
        shipping = self._steps(taken, {ticks(lot.shipping_minor) for lot in quote.lots})
        minimum = self._steps(taken, {ticks(lot.min_order_minor) for lot in quote.lots})
        goods: Sum = {}
        amounts = []
        for lot in quote.lots:
            gates = {shipping[ticks(lot.shipping_minor)], minimum[ticks(lot.min_order_minor)]}
            for amount, units, price in self._add_lot(lot, tiers_of(problem, lot), gates):
                goods[amount] = units * price
                self.bought[lot.line][amount] = units
                amounts.append((amount, lot.line, units))
        self.quotes.append((quote, amounts))
        for step, rise in _rises(shipping).items():
            program.costs[step] += rise
        if max(minimum, default=0):
            program.require(goods | {step: -rise for step, rise in _rises(minimum).items()}, low=0)
        if problem.within_reservation and max(shipping, default=0):
            over = {
                amount: goods[amount] - units * ticks(problem.demand[line].unit_price_minor)
                for amount, line, units in amounts
            }
            program.require(over | _rises(shipping), high=0)
        if self.limit is not None:
            weights = {amount: weight_of(problem, {line: units}) for amount, line, units in amounts}
            program.require(weights | {taken: -self.limit}, high=0)

    def _steps(self, taken: int, levels: set[int]) -> dict[int, int]:
        steps: dict[int, int] = {}
        below = taken
        for level in sorted(levels):
            steps[level] = self.program.variable() if steps else taken
            if steps[level] != below:
                self.program.require({steps[level]: 1, below: -1}, high=0)
            below = steps[level]
        return steps

    def _add_lot(self, lot: Lot, tiers: list[Tier], gates: set[int]) -> list[tuple[int, int, int]]:
        program, pack = self.program, lot.pack_size
        amounts = []
        chosen: Sum = {}
        for low, high, price in tiers:
            packs = program.variable(pack * ticks(price), high // pack)
            amounts.append((packs, pack, ticks(price)))
            used = program.variable()
            chosen[used] = 1
            program.require({packs: 1, used: -(high // pack)}, high=0)
            program.require({packs: 1, used: -(low // pack)}, low=0)
        for gate in gates:
            program.require(chosen | {gate: -1}, high=0)
        return amounts

    def award(self, values: list[int]) -> Allocation | None:
        parts: list[Package | None] = []
        for quote, amounts in self.quotes:
            quantities: dict[int, int] = {}
            for amount, line, units in amounts:
                if values[amount]:
                    quantities[line] = quantities.get(line, 0) + values[amount] * units
            if quantities:
                parts.append(part_of(self.problem, quote, quantities))
        parts += [offer for taken, offer in self.offers.items() if values[taken]]
        return award_of(self.problem, parts)


def _rises(steps: dict[int, int]) -> Sum:
    return {
        step: level - below
        for (level, step), below in zip(steps.items(), [0, *steps], strict=False)
    }
