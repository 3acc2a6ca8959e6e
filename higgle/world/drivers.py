"""Fetching what a purchase waits for: in a plain loop, in an event loop, or a step at a time.

All three meet each need in the same way. They differ only in how they wait for a slow answer.
"""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from types import CoroutineType
from typing import Any, TypeVar

from msgspec import Struct

from buyer_agent.needs import Decide, Fetch, Need, Open, Pay, Pick, Search, Send, Trace
from buyer_agent.negotiation import Negotiation
from buyer_agent.purchase import Purchase
from directory.listing import Listing, NoSuchItem
from negotiation.failures import build
from negotiation.hooks import consult
from negotiation.journal import Finished
from negotiation.registry import Factory
from negotiation.turn import ask
from negotiation.view import Decision, Negotiator, View
from protocol.channel import Channel
from protocol.errors import LocalRuleError, PeerError
from settlement.rails.rail import RailError
from supplier_agents.supplier import Supplier

_T = TypeVar("_T")

# What a need can meet, and is then answered with.
_ERRORS = (PeerError, NoSuchItem, RailError)


class Network(Struct, frozen=True):
    """How a buyer finds suppliers, and reaches them."""

    find: Callable[[Search], Sequence[Listing] | Coroutine[Any, Any, Sequence[Listing]]]
    connect: Callable[[Listing], Channel]


class _Link(Struct, frozen=True):
    """A channel's calls. Those of a supplier in memory need no event loop."""

    open: Callable[..., object]
    send: Callable[..., object]
    record: Callable[..., object]


class ByHand:
    """A negotiator that hands each view to whoever steps `Driver.turns_of`."""

    def decide(self, view: View) -> "ByHand":
        self._view = view
        return self

    def __await__(self) -> Generator[View, Decision, Decision]:
        return (yield self._view)


class Driver:
    """The buyer's negotiator is built when it is first asked anything, which may be never."""

    def __init__(self, purchase: Purchase, make_negotiator: Factory, network: Network) -> None:
        self.purchase = purchase
        self._make_negotiator = make_negotiator
        self._negotiator: Negotiator | None = None
        self._network = network
        self._links: dict[str, _Link] = {}

    def run(self) -> Finished:
        """With no event loop, for coded agents and a rail in memory."""
        purchase = self.purchase
        while (need := purchase.need) is not None:
            purchase.take(self._meet(need))
        return purchase.finished

    async def run_async(self) -> Finished:
        """For models, people and the wire. A need's members are waited for together."""
        purchase = self.purchase
        while (need := purchase.need) is not None:
            answers = _BEGIN[type(need)](self, need)
            purchase.take(await _all(answers) if CoroutineType in map(type, answers) else answers)
        return purchase.finished

    def views(self) -> Sequence[View]:
        """Run plainly to the buyer's next decisions, which the caller gives to `purchase.take`.

        There are none once the purchase has stopped.
        """
        purchase = self.purchase
        while (need := purchase.need) is not None and type(need) is not Decide:
            purchase.take(self._meet(need))
        return need.views if need else ()

    def turns_of(self, supplier: str) -> Generator[View, object, None]:
        """Run plainly, yielding each view of a supplier that is `ByHand`. Send its decision."""
        purchase = self.purchase
        while (need := purchase.need) is not None:
            answers = _BEGIN[type(need)](self, need)
            for place, one in enumerate(need.negotiations if type(need) is Send else ()):
                if one.listing.supplier == supplier and isinstance(answers[place], CoroutineType):
                    answers[place] = yield from _awaited(answers[place]).__await__()
            purchase.take(self._wait_for(answers, need))

    def _meet(self, need: Need) -> Sequence[object]:
        return self._wait_for(_BEGIN[type(need)](self, need), need)

    def _wait_for(self, answers: Sequence[object], need: Need) -> Sequence[object]:
        if CoroutineType not in map(type, answers):
            return answers
        if type(need) is Trace or type(need) is Pay:
            return at_once(_all(answers))
        # A plugin has surprised us by waiting, so it gets an event loop for this step.
        return block_on(_all(answers))

    def _search(self, need: Search) -> list[object]:
        return [_attempt(self._network.find, need)]

    def _pick(self, need: Pick) -> list[object]:
        hook = getattr(self._hired(), need.method, None)
        return [NotImplemented if hook is None else consult(hook, need.options, need.errand)]

    def _open(self, need: Open) -> list[object]:
        return [_attempt(self._link(one).open, enquiry) for one, enquiry in need.enquiries]

    def _decide(self, need: Decide) -> list[object]:
        negotiator, answers = self._hired(), []
        for place, view in enumerate(need.views):
            answers.append(ask(negotiator, need.negotiations[place].seat, view))
        return answers

    def _send(self, need: Send) -> list[object]:
        replies, links = [], self._links
        for one in need.negotiations:
            seat, link = one.seat, links.get(one.listing.did) or self._link(one.listing)
            try:
                replies.append(link.send(seat.session_id, seat.session.acts[-1]))
            except PeerError as error:
                replies.append(error)
        return replies

    def _fetch(self, need: Fetch) -> list[object]:
        one: Negotiation = need.negotiation
        return [_attempt(self._link(one.listing).record, one.seat.session_id)]

    def _hired(self) -> Negotiator:
        if self._negotiator is None:
            self._negotiator = build(self._make_negotiator)
        return self._negotiator

    def _link(self, listing: Listing) -> _Link:
        if listing.did not in self._links:
            channel = self._network.connect(listing)
            self._links[listing.did] = (
                _Link(channel.quote, channel.answer, channel.record_of)
                if type(channel) is Supplier
                else _Link(channel.open, channel.send, channel.record)
            )
        return self._links[listing.did]


# Each gives a need's answers, with a coroutine in the place of any that takes time.
_BEGIN: dict[type, Callable[[Driver, Any], list[object]]] = {
    Search: Driver._search,
    Pick: Driver._pick,
    Open: Driver._open,
    Decide: Driver._decide,
    Send: Driver._send,
    Fetch: Driver._fetch,
    Trace: lambda driver, need: [need.payer.unrecorded(need.purchase_id)],
    Pay: lambda driver, need: [need.payer.pay(need.clearance)],
}


def _attempt(call: Callable[..., object], argument: object) -> object:
    try:
        return call(argument)
    except _ERRORS as error:
        return error


async def _all(answers: Sequence[object]) -> Sequence[object]:
    if len(answers) == 1:
        return [await _awaited(answers[0])]
    return await asyncio.gather(*map(_awaited, answers))


async def _awaited(answer: object) -> object:
    try:
        return await answer if isinstance(answer, CoroutineType) else answer
    except _ERRORS as error:
        return error


def at_once(work: Coroutine[Any, Any, _T]) -> _T:
    """Run work that never waits, with no event loop."""
    try:
        work.send(None)
    except StopIteration as done:
        result: _T = done.value
        return result
    work.close()
    raise LocalRuleError("This rail takes time to answer, so drive the purchase with `run_async`.")


def block_on(work: Coroutine[Any, Any, _T]) -> _T:
    """Run it to its end, on a thread of its own if this one has a loop, as a notebook's does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _on_own_thread(work)
    return asyncio.run(work)


def _on_own_thread(work: Coroutine[Any, Any, _T]) -> _T:
    started: Future[asyncio.Task[_T]] = Future()

    async def watched() -> _T:
        task = asyncio.create_task(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(asyncio.run, watched())
        try:
            return done.result()
        finally:
            # Interrupting a notebook reaches this thread alone. The purchase must not go on to pay.
            if not done.done():
                task = started.result()
                with suppress(RuntimeError):  # Its loop has just closed.
                    task.get_loop().call_soon_threadsafe(task.cancel)
