"""One market, from its first period to its last.

A purchase touches only the listings that its buyer looks at, and its journal goes when it is over.
So its cost does not grow with the number of suppliers or of past deals.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from random import Random
from statistics import fmean

from msgspec.structs import replace

from buyer_agent.purchase import Buyer, Network, Purchase
from directory.index import Index
from directory.listing import Listing, NoSuchItem
from higgle.research.markets import traders
from higgle.research.markets.tally import Tally, best_gains_minor
from higgle.research.markets.traders import Seller, Shopper, Stock
from higgle.world import parties
from higgle.world.networks import local_network
from negotiation.journal import Breached, Ended, Event, Finished, MemoryJournal, Opened
from negotiation.registry import Factory
from negotiation.seat import Runtime
from negotiation.trust import INITIAL_TRUST
from protocol.notary import TrustingNotary
from protocol.seeds import derive_seed
from scenarios.mechanisms import bidder
from scenarios.population import Population
from settlement.deal import Deal
from settlement.ledger import MemoryLedger
from settlement.rails.memory import MemoryRail
from supplier_agents.supplier import Profile, Supplier

# The clock stands still: stock is freed by withdrawals, and never by the passing of time.
_NOW = 0


class Market:
    def __init__(self, population: Population, seed: int) -> None:
        self.shoppers = list(traders.draw_shoppers(population, seed))
        self.sellers = {one.listing.did: one for one in traders.draw_sellers(population, seed)}
        self._population = population
        self._form = population
        self._seed = seed
        self._directory = Index()
        self._buyer_negotiators = [parties.resolve(one.negotiator) for one in population.buyers]
        self._supplier_negotiator = cache(self._resolve_supplier_negotiator)

    async def run(self) -> list[Tally]:
        return [await self.trade(period) for period in range(1, self._form.periods + 1)]

    async def trade(self, period: int) -> Tally:
        """Suppliers enter and restock. Then buyers purchase one by one, in a seeded order."""
        seed = derive_seed(self._seed, "period", str(period))
        listings = await self._open(period, seed)
        listed = [self.sellers[listing.did] for listing in listings]
        shoppers = [
            one
            for one in self.shoppers
            if traders.happens(self._form.buyers[one.group].demand, seed, "wants", one.brief.buyer)
        ]
        shoppers.sort(key=lambda one: derive_seed(seed, "turn", one.brief.buyer))
        best = best_gains_minor((one.brief for one in shoppers), (one.product for one in listed))
        tally = Tally(suppliers=len(listed), purchases=len(shoppers), best_gains_minor=best)
        for shopper in shoppers:
            own = derive_seed(seed, "purchase", shopper.brief.buyer)
            await self._purchase(shopper, self._shortlist(shopper, listings, own), own, tally)
        by_group = defaultdict(list)
        for seller in listed:
            by_group[seller.group].append(seller.reputation)
        tally.reputations = {group: fmean(scores) for group, scores in by_group.items()}
        return tally

    async def _open(self, period: int, seed: int) -> list[Listing]:
        for seller in self.sellers.values():
            if seller.enters == period:
                self._directory.add(seller.listing)
            seller.stock = Stock(self._form.suppliers[seller.group].reneges, seed)
        try:
            return await self._directory.find(self._form.item, self._form.currency)
        except NoSuchItem:
            return []

    def _shortlist(self, shopper: Shopper, listings: Sequence[Listing], seed: int) -> list[Seller]:
        """Of a random few, those with the stock and the best price for their reputation."""
        search = min(self._form.buyers[shopper.group].search, len(listings))
        seen = [self.sellers[listing.did] for listing in Random(seed).sample(listings, search)]
        able = [one for one in seen if one.stock.has(one.product, shopper.brief.quantity, _NOW)]
        able.sort(key=lambda one: one.reputation / one.product.list_price_minor, reverse=True)
        return able[: shopper.brief.shortlist]

    async def _purchase(
        self, shopper: Shopper, shortlist: Sequence[Seller], seed: int, tally: Tally
    ) -> None:
        if not shortlist:
            tally.outcomes["no_supplier"] += 1
            return
        id, journal, ledger = f"purchase {seed}", MemoryJournal(), MemoryLedger()
        buyer = Buyer(
            shopper.brief,
            shopper.mandate,
            self._buyer_negotiators[shopper.group],
            _runtime(f"buyer {shopper.brief.buyer}", journal),
            ledger,
            MemoryRail(),
        )
        network = self._network(shortlist, journal, seed)
        finished = await Purchase(id, buyer, network, seed).run()
        reservation = ledger.reservation(id) if finished.outcome == "settled" else None
        deal = reservation.deal if reservation else None
        self._remember(journal.read(id), deal, tally)
        if deal is not None:
            self._count(shopper, deal, tally)
        if failure := _first_failure(journal, id, finished):
            tally.first_failure = tally.first_failure or failure
        tally.outcomes["failed" if failure else finished.cause or finished.outcome] += 1

    def _network(self, shortlist: Sequence[Seller], journal: MemoryJournal, seed: int) -> Network:
        suppliers = []
        for seller in shortlist:
            name, did = seller.listing.supplier, seller.listing.did
            suppliers.append(
                Supplier(
                    Profile(name, did, "", derive_seed(seed, "supplier", name)),
                    [seller.product],
                    self._supplier_negotiator(seller.group, len(shortlist)),
                    seller.stock,
                    _runtime(did, journal),
                )
            )
        return local_network(suppliers, concurrent=False, journal=journal)

    def _resolve_supplier_negotiator(self, group: int, bidders: int) -> Factory:
        form, spec = self._form, self._population.suppliers[group].negotiator
        spec = bidder(spec, form.mechanism, traders.cost_range(form), bidders)
        may_hold = form.research.hold_move == "allowed"
        return parties.resolve(spec.model_copy(update={"may_hold": may_hold}))

    def _remember(self, events: Sequence[Event], deal: Deal | None, tally: Tally) -> None:
        """A kept deal or a breach moves a reputation towards the buyer's trust at the end."""
        trust = {deal.opening.supplier.did: INITIAL_TRUST} if deal else {}
        dids, reneged = {}, False
        for event in events:
            if type(event) is Opened:
                dids[event.opening.session_id] = event.opening.supplier.did
            elif type(event) is Breached:
                trust[dids[event.session_id]] = event.trust
                reneged |= event.breach == "reneged"
        tally.reneged += reneged
        for did, earned in trust.items():
            seller = self.sellers[did]
            seller.reputation += self._form.reputation_weight * (earned - seller.reputation)

    def _count(self, shopper: Shopper, deal: Deal, tally: Tally) -> None:
        brief, terms, seller = shopper.brief, deal.terms, self.sellers[deal.opening.supplier.did]
        if brief.budget_minor is not None:
            shopper.brief = replace(brief, budget_minor=brief.budget_minor - terms.total_minor)
        tally.deals += 1
        tally.paid_minor += terms.total_minor
        tally.value_minor += brief.reservation_price_minor * terms.quantity
        tally.cost_minor += seller.product.cost_minor * terms.quantity
        tally.sold[seller.listing.supplier] += terms.quantity
        tally.sold_by_group[seller.group] += terms.quantity


def _first_failure(journal: MemoryJournal, id: str, finished: Finished) -> str:
    """A purchase survives a supplier's negotiator failing, but whoever wrote it must be told."""
    if finished.outcome == "failed":
        return finished.detail or finished.cause
    for opened in journal.read(id):
        if type(opened) is Opened:
            for event in journal.read(opened.opening.session_id):
                if type(event) is Ended and event.failed:
                    return event.detail
    return ""


def _runtime(did: str, journal: MemoryJournal) -> Runtime:
    return Runtime(TrustingNotary(did), journal, lambda: _NOW, writes_text=False)
