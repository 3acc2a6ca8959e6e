"""An award as an integer program."""

from collections import Counter, defaultdict
from math import gcd
from typing import NamedTuple

from buyer_agent.allocation.highs import Sum
from buyer_agent.allocation.problem import Allocation, Lot, Package, Problem, Quote
from buyer_agent.allocation.program import Program
from buyer_agent.allocation.rules import (
    award_of,
    fewest_suppliers,
    part_of,
    share_limit,
    stocks_of,
    suppliers_of,
    ticks,
    tiers_of,
    usable_offers,
    weight_of,
)


class Ranking:
    """An award as one whole number: by cost, then by fewest quotes, then by fewest suppliers."""

    def __init__(self, problem: Problem) -> None:
        lots = [lot for quote in problem.quotes for lot in quote.lots]
        prices = {price for lot in lots for _, price in lot.prices}
        prices |= {lot.shipping_minor for lot in lots} | {o.cost_minor for o in problem.offers}
        most = min(problem.max_suppliers, len(suppliers_of(problem)))
        self._offers = problem.offers
        # Every cost is a whole number of grains, each of which outweighs all the tie-breaks.
        self._grain = gcd(*map(ticks, prices)) or 1
        self.per_quote = most + 2 if problem.offers else 1
        self.per_grain = most * self.per_quote + 1

    def of_ticks(self, cost: int) -> int:
        return cost // self._grain * self.per_grain

    def of_award(self, award: Allocation) -> int:
        ties = [1 if part in self._offers else self.per_quote for part in award.parts]
        return self.of_ticks(ticks(award.cost_minor)) + sum(ties)


class Amount(NamedTuple):
    """A variable, each step of which buys some `units` of a line at a `price` in ticks."""

    variable: int
    line: int
    units: int
    price: int


class Model:
    """The awards that go to some `suppliers`, as the solutions of a `program`.

    Each supplier that is marked true must be among the winners.
    """

    def __init__(self, problem: Problem, ranking: Ranking, suppliers: dict[str, bool]) -> None:
        self.program = program = Program()
        self._problem, self._ranking, self._share = problem, ranking, share_limit(problem)
        self._offers: dict[int, Package] = {}
        self._quotes: list[tuple[Quote, list[Amount]]] = []
        bought: list[Sum] = [{} for _ in problem.demand]
        bids: dict[str, Sum] = defaultdict(dict)
        for quote in problem.quotes:
            if quote.supplier in suppliers:
                taken = program.variable(ranking.per_quote)
                bids[quote.supplier][taken] = 1
                for amount in self._add_quote(quote, taken):
                    bought[amount.line][amount.variable] = amount.units
        for offer in usable_offers(problem):
            if offer.supplier in suppliers:
                taken = program.variable(ranking.of_ticks(ticks(offer.cost_minor)) + 1)
                self._offers[taken] = offer
                bids[offer.supplier][taken] = 1
                for line, quantity in offer.quantities.items():
                    bought[line][taken] = quantity
        for terms, wanted in zip(bought, problem.demand, strict=True):
            program.require(terms, wanted.quantity, wanted.quantity)
        for supplier, terms in bids.items():
            program.require(terms, int(suppliers[supplier]), 1)
        everyone = {taken: 1 for terms in bids.values() for taken in terms}
        program.require(everyone, fewest_suppliers(problem), problem.max_suppliers)

    def award(self, values: list[int]) -> Allocation | None:
        """The award that a solution stands for, priced and checked afresh."""
        parts: list[Package | None] = []
        for quote, amounts in self._quotes:
            quantities: Counter[int] = Counter()
            for amount in amounts:
                quantities[amount.line] += values[amount.variable] * amount.units
            if bought := dict(sorted((+quantities).items())):
                parts.append(part_of(self._problem, quote, bought))
        parts += [offer for taken, offer in self._offers.items() if values[taken]]
        return award_of(self._problem, parts)

    def _add_quote(self, quote: Quote, taken: int) -> list[Amount]:
        problem, program = self._problem, self.program
        shipping, charges = self._steps(taken, {ticks(lot.shipping_minor) for lot in quote.lots})
        minimum, floors = self._steps(taken, {ticks(lot.min_order_minor) for lot in quote.lots})
        amounts: list[Amount] = []
        for lot in quote.lots:
            gates = {shipping[ticks(lot.shipping_minor)], minimum[ticks(lot.min_order_minor)]}
            amounts += self._add_lot(lot, gates - {taken} or gates)
        self._quotes.append((quote, amounts))
        for step, charge in charges.items():
            program.costs[step] += self._ranking.of_ticks(charge)
        if floors:
            short = {each.variable: -each.units * each.price for each in amounts}
            program.require(short | floors, high=0)
        if problem.within_reservation and charges:
            over = {
                variable: units * (price - ticks(problem.demand[line].unit_price_minor))
                for variable, line, units, price in amounts
            }
            program.require(over | charges, high=0)
        if self._share is not None:
            load = {each.variable: weight_of(problem, {each.line: each.units}) for each in amounts}
            program.require(load | {taken: -self._share}, high=0)
        return amounts

    def _steps(self, taken: int, levels: set[int]) -> tuple[dict[int, int], Sum]:
        """For each level, a variable that is 1 if it is reached; and the highest one, as a sum."""
        steps: dict[int, int] = {}
        highest: Sum = {}
        step, reached = taken, 0
        for level in sorted(levels):
            if steps:
                below, step = step, self.program.variable()
                self.program.require({step: 1, below: -1}, high=0)
            if level:
                highest[step] = level - reached
            steps[level], reached = step, level
        return steps, highest

    def _add_lot(self, lot: Lot, gates: set[int]) -> list[Amount]:
        """At most one tier may be used, and only if all of the `gates` are 1.

        A tier is a yes or no for its least quantity, and a count of the packs above that. One that
        starts at a single pack needs only the count.
        """
        program, pack = self.program, lot.pack_size
        amounts = []

        def add(units: int, price: int, most: int) -> int:
            cost = self._ranking.of_ticks(units * price)
            variable = program.variable(cost, most, is_loose=units == 1 and most > 1)
            amounts.append(Amount(variable, lot.line, units, price))
            return variable

        used: Sum = {}
        full = 1
        for low, high, price in tiers_of(self._problem, lot):
            if low == pack:
                full = high // pack
                used[add(pack, ticks(price), full)] = 1
                continue
            chosen = add(low, ticks(price), 1)
            used[chosen] = full
            if more := (high - low) // pack:
                program.require({add(pack, ticks(price), more): 1, chosen: -more}, high=0)
        for gate in sorted(gates):
            program.require(used | {gate: -full}, high=0)
        return amounts


def covering(problem: Problem, suppliers: list[str]) -> Program:
    """Whether few enough suppliers have the stock between them, with a variable for each."""
    program = Program()
    taken = {supplier: program.variable() for supplier in suppliers}
    for line, stocks in zip(problem.demand, stocks_of(problem), strict=True):
        program.require({taken[name]: stock for name, stock in stocks.items()}, line.quantity)
    program.require(dict.fromkeys(taken.values(), 1), high=problem.max_suppliers)
    return program
