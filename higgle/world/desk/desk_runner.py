"""Run a quote until it is sent or needs a person. Each step is stored before the next begins."""

import secrets
from collections.abc import Callable

from anyio import to_thread

from higgle.store.quotes import StoredQuotes
from higgle.store.store import Store
from higgle.world.desk import mail
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import read_settings
from protocol.text import clean
from settlement.rulings import Ruling
from supplier_agents.quote_desk import endings, orchestrator, rulings
from supplier_agents.quote_desk.desk import DeskPolicy
from supplier_agents.quote_desk.quote import WORKING, Change, Quote, Rfq, Status
from supplier_agents.quote_desk.specialists import consult

_IN_THE_MARKET = "to its negotiation, for the supplier's next turn"


class DeskRunner:
    def __init__(self, store: Store, model_client: ModelClient | None = None) -> None:
        self.quotes = StoredQuotes(store)
        self._store = store
        self._model_client = model_client or ModelClient()

    async def submit(self, desk: DeskPolicy, rfq: Rfq, by: str, id: str | None = None) -> Quote:
        """Given the `id` of a quote that exists, it carries that one on."""
        id = id or f"quote_{secrets.token_hex(6)}"
        async with self._store.holding(id):
            if (quote := self.quotes.find(id)) is None:
                for options in desk.models.values():
                    self._model_client.check(read_settings(options))
                asked = f"Submitted {rulings.summary(rfq)}."
                new = Quote(id=id, desk=desk, rfq=rfq)
                quote = self.quotes.save(Change(new, "transition", by, asked))
            return await self._run(quote)

    async def carry_on(self, id: str, act: Callable[[Quote], Change] | None = None) -> Quote:
        """Run it on, after a person's `act` on the quote as it stands under the lock."""
        # It is looked up before it is locked too, since the id names the lock's file.
        async with self._store.holding(self.quotes.get(id).id):
            quote = self.quotes.get(id)
            if act is not None:
                if (change := act(quote)).quote.status is Status.SENDING:
                    # A mistyped setting should not cost the approval.
                    mail.configured_relay()
                quote = self.quotes.save(change)
            await self._run(quote)
            # The letter that a rejected counter goes back to may have lapsed meanwhile.
            return self.quotes.get(id)

    async def answer(self, id: str, ruling: Ruling) -> Quote:
        """Record that the customer accepts or declines."""
        return await self.carry_on(id, lambda one: endings.answer(one, ruling, self._store.clock()))

    async def resume_all(self) -> list[Quote]:
        """Those that another process is working on are left to it. Lapses are stored too."""
        self.quotes.catch_up()
        ids = [quote.id for quote in self.quotes.page(WORKING)[::-1]]
        return [await self.carry_on(id) for id in ids if not self._store.is_running(id)]

    async def _run(self, quote: Quote) -> Quote:
        while quote.status in WORKING:
            if quote.status is Status.SENDING:
                change = await self._send(quote)
            else:
                change = orchestrator.out_of_steps(quote) or orchestrator.advance(
                    quote, await consult(quote, self._model_client)
                )
            quote = self.quotes.save(change)
        return quote

    async def _send(self, quote: Quote) -> Change:
        if quote.sends == quote.approvals:
            return self._after_interruption(quote)
        relay = mail.configured_relay()
        quote = self.quotes.save(orchestrator.begin_send(quote))
        if not quote.rfq.email:
            return orchestrator.finish_send(quote, _IN_THE_MARKET)
        message = mail.compose(quote, self._store.clock())
        try:
            if relay is None:
                mail.write(message, path := mail.outbox_file(self._store.folder, quote))
                return orchestrator.finish_send(quote, str(path))
            await to_thread.run_sync(relay.send, message)
        except OSError as error:
            problem = f"The send failed, and is not tried again: {clean(str(error), 300)}"
            return orchestrator.doubt_send(quote, problem)
        return orchestrator.finish_send(quote, f"to {quote.rfq.email} through {relay.host}")

    def _after_interruption(self, quote: Quote) -> Change:
        """We hold the lock, so whoever began this send has died. It is never repeated."""
        if not quote.rfq.email:
            return orchestrator.finish_send(quote, _IN_THE_MARKET)
        if (path := mail.outbox_file(self._store.folder, quote)).exists():
            return orchestrator.finish_send(quote, str(path))
        problem = "The send was interrupted, so the customer may or may not have the quote."
        return orchestrator.doubt_send(quote, problem)
