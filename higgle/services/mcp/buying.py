"""What a client's tools do. Each move is one run of the stored purchase, as a person's is.

Nothing that matters is kept between calls but in the store, so the server may stop at any time.
"""

import logging
from collections.abc import Mapping
from functools import partial

from directory.listing import Listing
from higgle.operations import client_purchases, preparing, purchases, twins
from higgle.operations.notifications import notify_briefly
from higgle.services.mcp import Mistake, moves, reports
from higgle.services.mcp.table import WAITING, YOUR_MOVE, Fields, Table
from higgle.store.purchases import read_log, summarise
from higgle.store.store import Store, StoredPurchase, Transport
from higgle.world import parties
from higgle.world.models import connect
from higgle.world.routing import require_rail
from negotiation.client_seat import ClientSeat, Prompt
from scenarios.schema import Scenario
from settlement.approvals import last_status
from settlement.rails.rail import Rail

_log = logging.getLogger(__name__)

_OTHER_SETTINGS = (
    "The unfinished purchase of this order was begun with other settings. Tell your user, who can "
    "serve it as before, or end it with `higgle orders cancel`."
)
_UNFINISHED = (
    "Another purchase of these goods is unfinished, so none was started. Tell your user, who can "
    "see it with `higgle waiting`."
)


def seated(scenario: Scenario, transport: Transport) -> Scenario:
    """The scenario that a client buys by. Raises `InputError` for one that cannot be served."""
    return preparing.checked(client_purchases.with_client(scenario), transport)


class Buying:
    """Give it what `seated` returned, and make one call at a time. Any may raise `Mistake`.

    With a `rail` it is a rehearsal, which pays through that alone and notifies nobody.
    """

    def __init__(
        self,
        store: Store,
        scenario: Scenario,
        seed: int,
        transport: Transport,
        rail: Rail | None = None,
    ) -> None:
        self._store = store
        self._scenario = scenario
        self._seed = seed
        self._transport = transport
        self._rail = rail
        self._model_client = connect(scenario)
        self._stored: StoredPurchase | None = None
        self._prompts: Mapping[str, Prompt] = {}
        self._shown: Table | None = None

    async def start_purchase(self) -> Fields:
        store = self._store
        async with store.holding(client_purchases.LOCK):
            stored = self._latest()
            if stored is None or not store.is_unfinished(stored.id):
                if earlier := client_purchases.in_the_way(store, self._scenario):
                    had = f"You have had your purchase of these items. {reports.ASK_A_PERSON}"
                    is_open = any(store.is_unfinished(one.id) for one in earlier)
                    raise Mistake(_UNFINISHED if is_open else had)
                stored = await self._begin()
                return self._report(stored, with_order=True)
        return await self.view()

    async def view(self) -> Fields:
        await self._catch_up(stored := self._current())
        return self._report(stored, with_order=True)

    async def move(
        self,
        supplier: str,
        move: str,
        unit_price: str = "",
        text: str = "",
        terms: Mapping[str, object] | None = None,
    ) -> Fields:
        stored = self._current()
        self._check_settings(stored)
        table = self._table(stored)
        if table.prompt_for(handle := table.handle_of(supplier)) is None:
            await self._catch_up(stored)
            table = self._table(stored)
        if (prompt := table.prompt_for(handle)) is None or not self._store.is_unfinished(stored.id):
            raise Mistake(f"{table.why_no_move(handle)} {self._standing(stored, table)['next']}")
        unseen = f"There is news from {handle} that you have not seen. Call view, and then move."
        if self._shown is not None and not self._shown.is_at(prompt):
            raise Mistake(unseen)
        decision = moves.decision_of(prompt, move, unit_price, text, terms or {})
        await self._run(stored, seat := ClientSeat((prompt, decision)))
        if seat.unplayed is not None:
            raise Mistake(unseen)
        return self._report(stored)

    async def receipt(self) -> Fields:
        await self._catch_up(stored := self._current())
        standing = self._standing(stored, self._table(stored))
        receipt = reports.receipt_fields(summarise(self._store, stored))
        return standing | {"purchase_id": stored.id} | receipt

    async def search_directory(self, query: str = "") -> Fields:
        """Only the order's items are asked for: the query is text that no filter has seen."""
        return reports.listing_fields(await self._listings(), query)

    async def _listings(self) -> list[Listing]:
        scenario = self._scenario
        if scenario.remote is not None:
            from higgle.world.remote import survey

            return (await survey(scenario, scenario.remote))[0]
        return [
            parties.listing_of(
                parties.product_of(spec, one, scenario.currency, self._seed),
                spec.name,
                is_live=bool(spec.catalogue),
            )
            for spec in scenario.suppliers
            for one in spec.listings
        ]

    async def _begin(self) -> StoredPurchase:
        store, seed, transport = self._store, self._seed, self._transport
        scenario = await preparing.prepare(self._scenario, transport)
        if self._rail is None:
            await require_rail(store)
        finish = partial(purchases.run_purchase, store, rail=self._rail)
        try:
            claim = twins.claim(store, scenario, seed, transport, False, lambda _: None, finish)
            async with claim as (stored, is_new):
                self._stored = stored
                await self._run(stored, ClientSeat(), is_new)
        except twins.TwinInTheWay as error:
            raise Mistake(_UNFINISHED) from error
        return stored

    def _latest(self) -> StoredPurchase | None:
        if self._stored is None or not self._store.is_unfinished(self._stored.id):
            self._stored = client_purchases.latest(self._store, self._scenario)
        return self._stored

    def _current(self) -> StoredPurchase:
        if (stored := self._latest()) is None:
            raise Mistake("There is no purchase yet. Call start_purchase.")
        return stored

    def _check_settings(self, stored: StoredPurchase) -> None:
        if self._store.is_unfinished(stored.id) and not twins.is_same_run(
            stored, self._scenario, self._seed, self._transport
        ):
            raise Mistake(_OTHER_SETTINGS)

    async def _catch_up(self, stored: StoredPurchase) -> None:
        """Run it if that may bring news. A payment that failed is for a person to try again."""
        store, table = self._store, self._table(stored)
        outcome = table.log.finished.outcome if table.log.has_stopped else None
        if not store.is_unfinished(stored.id) or outcome == "failed":
            return
        if outcome == "awaiting_approval":
            if last_status(store.ledger, stored.id, store.clock()) == "pending":
                return
        elif outcome == "handed_off" and table.having(YOUR_MOVE) and not table.having(WAITING):
            return
        self._check_settings(stored)
        await self._run(stored, ClientSeat())

    async def _run(self, stored: StoredPurchase, seat: ClientSeat, is_new: bool = False) -> None:
        store, rail, models = self._store, self._rail, self._model_client
        try:
            await purchases.run_purchase(
                store, stored, rail, None, models, is_new=is_new, agent=lambda: seat
            )
        finally:
            self._prompts = seat.prompts
            # What stopped half way may have left a wait too.
            for warning in await notify_briefly(store) if rail is None else ():
                _log.warning(warning)

    def _table(self, stored: StoredPurchase) -> Table:
        return Table(read_log(self._store, stored, both_sides=False), self._prompts)

    def _standing(self, stored: StoredPurchase, table: Table) -> Fields:
        is_over = not self._store.is_unfinished(stored.id)
        may_start = is_over and not client_purchases.in_the_way(self._store, self._scenario)
        return reports.standing(table, is_over, may_start)

    def _report(self, stored: StoredPurchase, with_order: bool = False) -> Fields:
        self._shown = table = self._table(stored)
        report = self._standing(stored, table) | {"purchase_id": stored.id}
        if with_order:
            report["order"] = reports.order_fields(stored.scenario)
            if declined := table.declined():
                report["not_taking_part"] = declined
        return report | {"suppliers": table.rows()}
