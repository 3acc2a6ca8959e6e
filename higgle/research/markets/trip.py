"""One buyer's purchase in a market, made by the one engine."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from buyer_agent.purchase import Purchase
from directory.listing import Listing
from higgle.research.markets.habits import Habits
from higgle.research.markets.search import rotated
from higgle.research.markets.traders import Shopper, Stall
from higgle.store.log import PurchaseLog
from higgle.world.drivers import Driver, Network
from higgle.world.models import HOSTILE
from negotiation.failures import build
from negotiation.hooks import amended
from negotiation.view import Offer
from protocol.seeds import derive_seed
from settlement.deal import Deal
from supplier_agents.policy import Product
from supplier_agents.supplier import Supplier

if TYPE_CHECKING:
    from higgle.research.markets.period import Period


class Trip:
    """To the engine it is the buyer's negotiator. It adds the buyer's habits where the real one has
    no hook, and puts the shortlist in the order in which offers are to arrive.

    `shown` are the directory's results, `asked` the shortlist, `offers` the first that it had to
    choose from, and `chosen` its pick of those. The rest is there once it is `finish`ed.
    """

    log: PurchaseLog
    outcome = "no_supplier"
    failure = ""
    deal: Deal | None = None
    winner: Stall | None = None

    def __init__(
        self,
        period: "Period",
        shopper: Shopper,
        shown: Sequence[Stall],
        turn: int,
        seed: int,
        shortage: float,
    ) -> None:
        self.shopper, self.turn, self.seed, self.shortage = shopper, turn, seed, shortage
        self.shown = {one.name: one for one in shown}
        self.asked: list[Stall] = []
        self.offers: list[str] = []
        self.chosen: str | None = None
        self.suppliers: list[Supplier] = []
        self.brief = replace(shopper.brief, mechanism=period.mechanism)
        self._period = period
        self._purchase: Purchase | None = None
        self._claimed: Sequence[Stall] = ()
        self._claim(shown)

    @property
    def search_cost_minor(self) -> int:
        """The first supplier is free."""
        return self._period.form.directory.search_cost_minor * max(len(self.asked) - 1, 0)

    def begin(self) -> Driver:
        period, shopper = self._period, self.shopper
        self._negotiator = build(period.hiring.for_buyer(shopper))
        self.decide = self._negotiator.decide
        self._habits = self._habits_of(shopper)
        buyer = period.world.buyer(self.brief, shopper.mandate)
        self._purchase = Purchase(f"purchase {self.seed}", buyer, period.rail, self.seed)
        listings = [period.directory.listing(one) for one in self.shown.values()]
        return Driver(self._purchase, lambda: self, Network(lambda need: listings, self._visit))

    def shortlist(self, listings: list[Listing]) -> object:
        pick = getattr(self._negotiator, "shortlist", self._habits.shortlist)
        return amended(pick(listings), self._in_order_of_arrival)

    def choose(self, offers: list[Offer]) -> object:
        def noted(offer: Offer | None) -> Offer | None:
            if not self.offers:
                self.offers = [one.party for one in offers]
                self.chosen = offer.party if offer else None
            return offer

        return amended(getattr(self._negotiator, "choose", self._habits.choose)(offers), noted)

    def finish(self) -> None:
        """Read what happened. The world then forgets it, so that memory does not grow."""
        self._claim(())
        if (purchase := self._purchase) is None:
            self.log = PurchaseLog()
            return
        world, finished = self._period.world, purchase.finished
        self.log = log = PurchaseLog(world.journal.read(purchase.id), world.suppliers_journal)
        world.journal.forget(purchase.id, *log.sessions)
        if finished.outcome == "settled":
            (self.deal,) = purchase.deals
            self.winner = self.shown[self.deal.opening.supplier.name]
        elif finished.outcome != "no_deal":
            # Nobody comes back to a purchase that waits, so the stock that it holds is freed.
            for id, session in log.sessions.items():
                self._period.stock_of(self.shown[session.supplier]).release(id)
        self.failure = log.first_failure
        # The clock stands still, so an offer "expires" only when its supplier goes back on it.
        cause = "reneged" if finished.cause == "offer_expired" else finished.cause
        self.outcome = "failed" if self.failure else cause or finished.outcome

    def _habits_of(self, shopper: Shopper) -> Habits:
        favourite = shopper.favourite.name if shopper.favourite else ""
        asks = self._period.worth_asking(shopper)
        return Habits(asks, shopper.group.caution, shopper.group.loyalty, favourite, self.seed)

    def _in_order_of_arrival(self, picked: Sequence[Listing]) -> list[Listing]:
        listings = {one.supplier: one for one in picked}
        rules, first = self._period.form.directory, list(listings)[: self.brief.shortlist]
        stalls = [self.shown[name] for name in first]
        if rules.arrival == "reversed":
            stalls.reverse()
        elif rules.arrival != "shortlist":
            stalls.sort(key=self._lateness)
        self.asked = rotated(stalls, rules.rotate_offers)
        self._claim(self.asked)
        return [listings[one.name] for one in self.asked]

    def _lateness(self, stall: Stall) -> Any:
        sign = {"cheapest": 1, "dearest": -1, "random": 0}[self._period.form.directory.arrival]
        return sign * stall.price_minor, derive_seed(self.seed, "arrival", stall.name)

    def _claim(self, stalls: Sequence[Stall]) -> None:
        """Mark the stock that this purchase may yet take, in place of what it had marked."""
        for stall in self._claimed:
            stall.claimed -= self.shopper.quantity
        for stall in stalls:
            stall.claimed += self.shopper.quantity
        self._claimed = stalls

    def _visit(self, listing: Listing) -> Supplier:
        """The supplier as this buyer meets it. Its stock is shared, and its draws are not."""
        period, stall = self._period, self.shown[listing.supplier]
        terms = (stall.price_minor, stall.cost_minor, stall.stock)
        supplier = period.world.supplier(
            stall.name,
            [Product(listing.item, listing.currency, *terms)],
            period.hiring.for_supplier(stall, period.mechanism, len(self.asked)),
            stock=period.stock_of(stall),
            is_outsider=stall.group.negotiator.kind == HOSTILE,
            seed=derive_seed(self.seed, "supplier", stall.name),
            shortage=self.shortage if stall.group.holds_out else 0.0,
        )
        self.suppliers.append(supplier)
        return supplier
