"""One market, from its first period to its last.

A purchase touches only the listings that its buyer looks at, and its journal goes when it is over.
So its cost does not grow with the number of suppliers or of past deals.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from statistics import fmean

from msgspec.structs import replace

from buyer_agent.purchase import Purchase
from directory.listing import Listing
from higgle.research.journals import has_words
from higgle.research.markets import traders
from higgle.research.markets.tally import MarketTally, best_gains_minor
from higgle.research.markets.traders import Seller, Shopper, Stock
from higgle.research.speech.transcript import Row, transcribe
from higgle.store.log import PurchaseLog
from higgle.world import parties
from higgle.world.drivers import Driver
from higgle.world.world import World
from negotiation.registry import Factory
from negotiation.trust import INITIAL_TRUST
from protocol.money import to_total
from protocol.seeds import derive_seed
from scenarios.mechanisms import bidder
from scenarios.population import Population
from settlement.deal import Deal
from settlement.ledger import MemoryLedger
from settlement.rails.memory import MemoryRail
from supplier_agents.inventory import has


class Market:
    """Its world's clock stands still: stock is freed by withdrawals, and never by time.

    `sellers` has those that have entered, by DID. `spoken` has the rows of `messages` and `speech`,
    from the first purchase in which anybody wrote.
    """

    def __init__(self, population: Population, seed: int, writes_text: bool = False) -> None:
        is_free = population.research.speech == "free"
        self.world = World(writes_text=writes_text, free_speech=is_free)
        self.spoken: list[tuple[str, Row]] = []
        self.periods: list[MarketTally] = []
        self.shoppers = list(traders.draw_shoppers(population, seed))
        self.sellers: dict[str, Seller] = {}
        self._drawn = list(traders.draw_sellers(population, seed))
        self._form = population
        self._seed = seed
        self._buyer_negotiators = [parties.resolve(one.negotiator) for one in population.buyers]
        self._supplier_negotiator = cache(self._resolve_supplier_negotiator)

    def run(self) -> list[MarketTally]:
        for driver in self.purchases():
            driver.run()
        return self.periods

    async def run_async(self) -> list[MarketTally]:
        for driver in self.purchases():
            await driver.run_async()
        return self.periods

    def purchases(self) -> Iterator[Driver]:
        """Each purchase in its turn. The caller takes one to its end before asking for the next."""
        for period in range(1, self._form.periods + 1):
            yield from self._trade(period)

    def _trade(self, period: int) -> Iterator[Driver]:
        """Suppliers enter and restock. Then buyers purchase one by one, in a seeded order."""
        seed = derive_seed(self._seed, "period", str(period))
        listings = self._open(period, seed)
        listed = [self.sellers[listing.did] for listing in listings]
        shoppers = [
            one
            for one in self.shoppers
            if traders.happens(self._form.buyers[one.group].demand, seed, "wants", one.brief.buyer)
        ]
        shoppers.sort(key=lambda one: derive_seed(seed, "turn", one.brief.buyer))
        best = best_gains_minor((one.brief for one in shoppers), (one.product for one in listed))
        tally = MarketTally(suppliers=len(listed), purchases=len(shoppers), best_gains_minor=best)
        for shopper in shoppers:
            own = derive_seed(seed, "purchase", shopper.brief.buyer)
            yield from self._purchase(shopper, self._shortlist(shopper, listings, own), own, tally)
        by_group = defaultdict(list)
        for seller in listed:
            by_group[seller.group].append(seller.reputation)
        tally.reputations = {group: fmean(scores) for group, scores in by_group.items()}
        self.periods.append(tally)

    def _open(self, period: int, seed: int) -> list[Listing]:
        """Each period has books of its own, so that memory does not grow with the periods."""
        world, form = self.world, self._form
        world.ledger = MemoryLedger()
        for seller in self._drawn:
            if seller.enters == period:
                negotiator = self._supplier_negotiator(seller.group, 1)
                supplier = world.add_supplier(seller.name, [seller.product], negotiator)
                self.sellers[supplier.party.did] = seller
        for did, seller in self.sellers.items():
            world.suppliers[did].shop.inventory = Stock(form.suppliers[seller.group].reneges, seed)
        return world.directory.look_up(form.item, form.currency) if self.sellers else []

    def _shortlist(self, shopper: Shopper, listings: Sequence[Listing], seed: int) -> list[Listing]:
        """Of a random few, those with the stock and the best price for their reputation."""
        search = min(self._form.buyers[shopper.group].search, len(listings))
        sellers, suppliers, quantity = self.sellers, self.world.suppliers, shopper.brief.quantity
        able = [
            one
            for one in Random(seed).sample(listings, search)
            if has(suppliers[one.did].shop.inventory, sellers[one.did].product, quantity, 0)
        ]
        able.sort(key=lambda n: sellers[n.did].reputation / float(n.list_price_minor), reverse=True)
        return able[: shopper.brief.shortlist]

    def _purchase(
        self, shopper: Shopper, shortlist: Sequence[Listing], seed: int, tally: MarketTally
    ) -> Iterator[Driver]:
        if not shortlist:
            tally.outcomes["no_supplier"] += 1
            return
        id, world = f"purchase {seed}", self.world
        for listing in shortlist:
            shop, group = world.suppliers[listing.did].shop, self.sellers[listing.did].group
            shop.seed = derive_seed(seed, "supplier", listing.supplier)
            shop.make_negotiator = self._supplier_negotiator(group, len(shortlist))
        purchase = Purchase(id, world.buyer(shopper.brief, shopper.mandate), MemoryRail(), seed)
        yield Driver(purchase, self._buyer_negotiators[shopper.group], world.network(shortlist))
        finished = purchase.finished
        deals = purchase.deals if finished.outcome == "settled" else []
        log = PurchaseLog(world.journal.read(id), world.suppliers_journal)
        self._remember(log, deals, tally)
        if self.spoken or has_words(log.moves, log):
            self._transcribe(log, shopper, seed, deals)
        for deal in deals:
            self._count(shopper, deal, tally)
        if failure := _first_failure(log):
            tally.first_failure = tally.first_failure or failure
        tally.outcomes["failed" if failure else finished.cause or finished.outcome] += 1
        world.journal.clear()

    def _transcribe(
        self, log: PurchaseLog, shopper: Shopper, seed: int, deals: Sequence[Deal]
    ) -> None:
        suppliers = [self.world.suppliers[one.supplier.did] for one in log.openings.values()]
        price = float(deals[0].terms.unit_price_minor) if deals else None
        which = {"period": len(self.periods) + 1, "buyer": shopper.brief.buyer}
        rows = transcribe(log, shopper.brief, suppliers, seed, price)
        self.spoken += [(table, which | row) for table, row in rows]

    def _resolve_supplier_negotiator(self, group: int, bidders: int) -> Factory:
        form, spec = self._form, self._form.suppliers[group].negotiator
        spec = bidder(spec, traders.mechanism_of(form), bidders)
        may_hold = form.research.hold_move == "allowed"
        return parties.resolve(spec.model_copy(update={"may_hold": may_hold}))

    def _remember(self, log: PurchaseLog, deals: Sequence[Deal], tally: MarketTally) -> None:
        """A kept deal or a breach moves a reputation towards the buyer's trust at the end."""
        trust = {deal.opening.supplier.did: INITIAL_TRUST for deal in deals}
        breached = [one for one in log.sessions.values() if one.breaches]
        trust |= {one.opening.supplier.did: one.trust for one in breached}
        tally.reneged += any("reneged" in one.breaches for one in breached)
        for did, earned in trust.items():
            seller = self.sellers[did]
            seller.reputation += self._form.reputation_weight * (earned - seller.reputation)

    def _count(self, shopper: Shopper, deal: Deal, tally: MarketTally) -> None:
        brief, terms, seller = shopper.brief, deal.terms, self.sellers[deal.opening.supplier.did]
        if brief.budget_minor is not None:
            shopper.brief = replace(brief, budget_minor=brief.budget_minor - terms.total_minor)
        tally.deals += 1
        tally.paid_minor += terms.total_minor
        tally.value_minor += to_total(brief.reservation_price_minor * terms.quantity)
        tally.cost_minor += to_total(seller.product.cost_minor * terms.quantity)
        tally.sold[seller.name] += terms.quantity
        tally.sold_by_group[seller.group] += terms.quantity


def _first_failure(log: PurchaseLog) -> str:
    """A purchase survives a supplier's negotiator failing, but whoever wrote it must be told."""
    if log.finished.outcome == "failed":
        return log.finished.detail or log.finished.cause
    failures = (one.theirs.failure for one in log.sessions.values() if one.theirs)
    return next((failure.detail for failure in failures if failure), "")
