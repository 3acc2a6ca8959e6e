"""One supplier as a service, with a store and a key of its own."""

import hmac
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from directory.client import DirectoryClient
from directory.self_listing import self_listing_route
from directory.supplier_record import supplier_record
from higgle.operations.notifications import configured
from higgle.operations.repeating import repeating
from higgle.services.bindings import a2a, a2cn, mqtt
from higgle.services.bindings.served import Served
from higgle.services.json_logging import log_event
from higgle.services.publishing import published
from higgle.services.serving import HEALTH_PATH
from higgle.services.session_limit import SessionLimit
from higgle.store.log import service_entry
from higgle.store.store import Store
from higgle.world import parties
from higgle.world.order_book import OrderBook, named_rail
from higgle.world.stored import StoredWorld
from negotiation.journal import Event
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import KIND, read_settings
from negotiation.llm.token_prices import list_price
from protocol.a2cn import Message, timestamp
from protocol.errors import HiggleError
from protocol.fulfilment import Report, write_statement
from protocol.http.client import http_client
from protocol.http.limits import RequestLimits
from protocol.http.replies import json_response
from protocol.names import name_key
from protocol.rulebook import SUPPLIER
from protocol.signing import Identity, hash_bytes
from protocol.transports.a2a.card import card_json
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder
from protocol.transports.mqtt.broker import Broker
from scenarios.schema import NegotiatorSpec
from scenarios.supplier_file import SupplierFile

DEFAULT_MAX_COST_USD = Decimal(10)

_DIRECTORY_TIMEOUT_SECONDS = 10
_UPKEEP_SECONDS = 2


@contextmanager
def own_store(state: Path, name: str) -> Iterator[Store]:
    """A folder for each name, so that parties started in one place share no secret or journal."""
    key = name_key(name)
    readable = "-".join(re.findall("[a-z0-9]+", key))[:40] or "supplier"
    with Store(state / "suppliers" / f"{readable}-{hash_bytes(key.encode())[:8]}") as store:
        try:
            # Two processes would each answer from their own memory of one session.
            held = FileLock(store.folder / "serving.lock").acquire(timeout=0)
        except Timeout as error:
            raise HiggleError(
                f"Another process is serving {name} from {store.folder}. Stop that one first."
            ) from error
        with held:
            yield store


def _secret(identity: Identity, purpose: str) -> str:
    """Lasts as long as the private key, and says nothing of it or of another purpose's secret."""
    key = str(identity.key.as_dict(private=True)["d"]).encode()
    return hmac.digest(key, purpose.encode(), "sha256").hex()


def _model_client(spec: NegotiatorSpec, max_cost_usd: Decimal | None) -> ModelClient:
    """Any stranger can make a served model think, so one that has a price always has a ceiling."""
    if spec.kind != KIND:
        return ModelClient(max_cost_usd)
    settings = read_settings(spec.options)
    # Claude costs money behind a proxy too. Its price there is unknown, so the check asks for it.
    if max_cost_usd is None and (settings.known_price or list_price("anthropic", settings.model)):
        max_cost_usd = DEFAULT_MAX_COST_USD
    model_client = ModelClient(max_cost_usd)
    model_client.check(settings)
    return model_client


class SupplierService:
    """With no `seed` it draws from its private key. Its markup comes from that key either way."""

    def __init__(
        self,
        file: SupplierFile,
        store: Store,
        seed: int | None = None,
        broker: Broker | None = None,
        max_cost_usd: Decimal | None = None,
    ) -> None:
        spec = file.supplier
        self._notifier = configured()
        make_negotiator = parties.resolve(spec.negotiator, store)
        model_client = _model_client(spec.negotiator, max_cost_usd)
        self.identity = store.identity(SUPPLIER, spec.name)
        self._file = file
        self._broker = broker
        self._clock = store.clock
        world = StoredWorld(store, model_client)
        world.watchers[self.identity.did] = partial(_log_journal_entry, file.currency)
        self._journal = world.journal_of(self.identity.did)
        seed = int(_secret(self.identity, "seed"), 16) if seed is None else seed
        self._store, self._order_book = store, OrderBook(store, named_rail(store))
        stock = self._order_book.inventory(self.identity.did, file.limits.payment_hours * 3600)
        self._supplier = world.add_with_authority(
            spec, file.currency, seed, make_negotiator, _secret(self.identity, "markup"), stock
        )
        self._session_limit = SessionLimit(self._supplier, file.limits)

    @asynccontextmanager
    async def serve(self, url: str) -> AsyncIterator[ASGIApp]:
        party, file = self._supplier.party, self._file
        listings = parties.listings_of(self._supplier, url)
        card = card_json(party.name, url, party.did)
        record = supplier_record(listings, card, timestamp(self._clock()))
        served = Served(
            url,
            file,
            self._store,
            self.identity,
            self._supplier,
            listings,
            self._session_limit,
            Responder(self._session_limit, party.did, self._answer_report),
            self._order_book,
            self._broker,
        )
        routes: list[BaseRoute] = [
            self_listing_route(record, self.identity),
            Route(HEALTH_PATH, self._health),
        ]
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            await enter(repeating("upkeep", self.tend_sales, _UPKEEP_SECONDS))
            if self._notifier is not None:
                await enter(self._notifier.in_background(self._store))
            for binding in (a2a, a2cn, mqtt):
                routes += await enter(binding.serve(served))
            if file.directory is not None:
                http = await enter(http_client(_DIRECTORY_TIMEOUT_SECONDS))
                await enter(published(DirectoryClient(file.directory, http), record, self.identity))
            per_second = file.limits.requests_per_second
            yield RequestLimits(Starlette(routes=routes), MAX_MESSAGE_BYTES, per_second)

    async def tend_sales(self) -> None:
        for id in self._store.orders.with_work(patiently=True):
            await self._order_book.tend(id)

    async def _answer_report(self, report: Report, caller: str) -> Message:
        return write_statement(await self._order_book.answer(report, caller), self.identity)

    async def _health(self, request: Request) -> Response:
        """Fails if the store does. It omits the load, which would tell a buyer how to bargain."""
        self._journal.read("")
        return json_response({"status": "ok"})


def _log_journal_entry(currency: str, event: Event) -> None:
    if (entry := service_entry(event, currency)) is not None:
        name, level, fields = entry
        log_event(name, level, **fields)
