"""The simulator's HTTP interface."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from protocol.http.client import http_client
from protocol.http.replies import HttpError, json_response
from settlement.rails.rail import RailError
from settlement.rails.stripe_sim import objects, params
from settlement.rails.stripe_sim.api_call import ApiCall, read_call
from settlement.rails.stripe_sim.api_replies import ApiReply, Json, TurnedDown, server_error
from settlement.rails.stripe_sim.faults import Fault, Faults, Operation
from settlement.rails.stripe_sim.state import SimulatorState

if TYPE_CHECKING:
    from settlement.rails.stripe_sim.chain_watcher import ChainWatcher

_ADDRESSES = "/v1/crypto/deposit_addresses"
_ACCOUNTS = "/v1/accounts"
_INTENTS = "/v1/payment_intents"
_REFUNDS = "/v1/refunds"
_DEPOSIT = "/v1/test_helpers/payment_intents/{intent}/simulate_crypto_deposit"


class Simulator:
    """Serve `app` on loopback, in the thread that built this. Any sandbox key is accepted."""

    def __init__(
        self, path: Path, processing_seconds: float = 0.04, clock: Callable[[], float] = time.time
    ) -> None:
        self.state = SimulatorState(path, clock)
        self.processing_seconds = processing_seconds
        self.clock = clock
        self.faults = Faults()
        self.watcher: ChainWatcher | None = None
        # Not stored, or a killed process would hold its keys for ever. Between processes the
        # database's lock does the job: the later request waits, and gets the replay.
        self._in_flight: set[tuple[str, str]] = set()
        routes = [
            self._route("POST", _INTENTS, "create"),
            self._route("GET", _INTENTS, "list"),
            self._route("GET", _INTENTS + "/{intent}", "retrieve"),
            self._route("POST", _DEPOSIT, "deposit"),
            self._route("POST", _INTENTS + "/{intent}/cancel", "cancel"),
            self._route("POST", _REFUNDS, "refund"),
            self._route("GET", _REFUNDS, "refunds"),
            self._route("POST", _ADDRESSES, "address"),
            self._route("GET", _ADDRESSES, "addresses"),
            self._route("GET", "/v1/account", "account"),
            self._route("GET", _ACCOUNTS, "accounts"),
        ]
        self.app = Starlette(routes=routes, exception_handlers={404: _no_route, 405: _no_route})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.state.close()

    @asynccontextmanager
    async def watching(self, chain_url: str | None) -> AsyncIterator[None]:
        """With a chain, it takes payments from wallets, and no others."""
        if chain_url is None:
            yield
            return
        from settlement.rails.stripe_sim.chain_watcher import ChainWatcher
        from settlement.rails.wallet.node import Node

        async with http_client() as http:
            self.watcher = ChainWatcher(self.state, Node(http, chain_url))
            try:
                yield
            finally:
                self.watcher = None

    def _route(self, method: str, path: str, operation: Operation) -> Route:
        async def endpoint(request: Request) -> Response:
            fault = self.faults.take(operation)
            if fault == "lost_request":
                return _Dropped()
            try:
                reply = await self._admit(operation, await read_call(request), fault)
            except TurnedDown as refusal:
                reply = refusal.reply
            except RailError as error:
                reply = server_error(str(error))
            except HttpError as error:
                reply = TurnedDown(str(error), error.status).reply
            return _Dropped() if fault == "lost_reply" else _respond(reply)

        return Route(path, endpoint, methods=[method])

    async def _admit(self, operation: Operation, call: ApiCall, fault: Fault | None) -> ApiReply:
        if fault == "rate_limit":
            raise TurnedDown("Too many requests.", 429, code="rate_limit")
        claim = (call.account, call.idempotency_key or objects.new_id("unkeyed"))
        if claim in self._in_flight:
            message = "Another request with this idempotency key is in progress."
            raise TurnedDown(message, 409, code="idempotency_key_in_use")
        self._in_flight.add(claim)
        try:
            if fault == "stall":
                await asyncio.sleep(self.faults.stall_seconds)
            await self._ask_chain(operation, call)
            with self.state.transaction():
                return self._answer_once(operation, call, fault)
        finally:
            self._in_flight.remove(claim)

    async def _ask_chain(self, operation: Operation, call: ApiCall) -> None:
        """This comes first, since a transaction on the file must not span an `await`."""
        if self.watcher is None:
            return
        if operation in ("address", "addresses"):
            await self.watcher.usdc()
        elif operation == "refund":
            await self.watcher.prepare_refund(call.account)
        elif operation in ("retrieve", "list", "refunds"):
            # Never before a refund is made, which would put it on top of some that it has not seen.
            await self.watcher.catch_up(call.account)

    def _need_chain(self) -> "ChainWatcher":
        if self.watcher is None:
            raise TurnedDown(
                "This simulator has no chain, so it cannot take or refund a wallet's payment. "
                "Run it with HIGGLE_CHAIN_URL set."
            )
        return self.watcher

    def _answer_once(self, operation: Operation, call: ApiCall, fault: Fault | None) -> ApiReply:
        key = call.idempotency_key
        if key and (replay := self.state.recall(call.account, key, call.fingerprint)):
            return replay
        reply = ApiReply(
            200, {} if fault == "error_before" else self._perform(operation, call, fault)
        )
        if fault in ("error_before", "error_after"):
            reply = server_error("An unknown error occurred")
        if key:
            self.state.remember(call.account, key, call.fingerprint, reply)
        return reply

    def _perform(self, operation: Operation, call: ApiCall, fault: Fault | None) -> Json:
        if operation == "list":
            return self._list(call)
        if operation == "account":
            call.form.allow()
            return objects.account(call.account or self.state.own_account())
        if operation == "accounts":
            limit, after = params.read_page(call.form)
            ids = self.state.connected_accounts(limit + 1, after)
            return objects.page(_ACCOUNTS, list(map(objects.account, ids)), limit)
        if operation in ("address", "addresses"):
            return self._addresses(call, is_new=operation == "address")
        if operation == "refund":
            return self._refund(call, will_fail=fault == "failed_refund")
        if operation == "refunds":
            limit, after = params.read_page(call.form, "payment_intent")
            found = self.state.refunds(call.account, call.form.one("payment_intent"), after)
            return objects.page(_REFUNDS, found, limit)
        expand = call.form.expands("latest_charge")
        return objects.shown(self._intent(operation, call, fault), expand)

    def _intent(self, operation: Operation, call: ApiCall, fault: Fault | None) -> Json:
        if operation in ("create", "deposit"):
            return self._create(call) if operation == "create" else self._deposit(call, fault)
        if operation == "cancel":
            return self.state.cancel(call.account, call.intent_id, params.read_reason(call.form))
        call.form.allow("expand")
        return self.state.retrieve(call.account, call.intent_id)

    def _create(self, call: ApiCall) -> Json:
        request = params.read_new_intent(call.form, call.version, self.faults.preview_access)
        if request.transaction_hash is not None:
            self._need_chain()
        return self.state.create(call.account, request)

    def _deposit(self, call: ApiCall, fault: Fault | None) -> Json:
        if self.watcher is not None:
            raise TurnedDown(
                "This simulator believes only its chain, and takes no simulated deposit. "
                "Pay from a wallet, with HIGGLE_CHAIN_URL and HIGGLE_WALLET_KEY."
            )
        deposit = params.read_deposit(call.form)
        will_fail = deposit.transaction_hash == params.FAILS or fault == "failed_deposit"
        return self.state.deposit(
            call.account, call.intent_id, deposit, self.processing_seconds, will_fail
        )

    def _refund(self, call: ApiCall, will_fail: bool) -> Json:
        refund = params.read_refund(call.form)
        if objects.is_from_wallet(self.state.retrieve(call.account, refund.intent_id)):
            self._need_chain()
        return self.state.refund(call.account, refund, self.processing_seconds, will_fail)

    def _addresses(self, call: ApiCall, is_new: bool) -> Json:
        """An account has one, however often it asks."""
        watcher, tables = self._need_chain(), self.state.transactions
        if is_new:
            call.form.allow("network")
            call.form.one("network", ["base"])
            tables.add_address(call.account, self.clock())
        created = tables.address_created(call.account)
        found = [] if created is None else [watcher.deposit_address(call.account, created)]
        if is_new:
            return found[0]
        limit, after = params.read_page(call.form, "network")
        is_wanted = call.form.optional("network") in (None, "base") and after is None
        return objects.page(_ADDRESSES, found if is_wanted else [], limit)

    def _list(self, call: ApiCall) -> Json:
        form = call.form
        limit, after = params.read_page(form, "expand", "created[gte]")
        since = form.integer("created[gte]") if "created[gte]" in form.values else 0
        expand = form.expands("data.latest_charge")
        intents = self.state.newest(call.account, limit + 1, after, since)
        return objects.page(_INTENTS, [objects.shown(one, expand) for one in intents], limit)


class _Dropped(Response):
    """ASGI cannot hang up, but a server does so when a promised body never comes."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"content-length", b"1")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})


def _respond(reply: ApiReply) -> Response:
    headers = reply.headers | {"Request-Id": objects.new_id("req")}
    return json_response(reply.body, reply.status, headers)


async def _no_route(request: Request, _: Exception) -> Response:
    message = f"Unrecognized request URL ({request.method}: {request.url.path})."
    return _respond(TurnedDown(message, 404).reply)
