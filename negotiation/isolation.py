"""Runs a plugin off the event loop and under a time limit, so that it holds up nobody else.

Python cannot stop a thread. One that overruns is abandoned, as a daemon so that the process can
still exit, and a plugin that has too many of them is not called until some come back.
"""

import asyncio
import os
import weakref
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import cache, partial
from inspect import isawaitable
from queue import SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, TypeVar

from negotiation.failures import CRASHED
from negotiation.hooks import HOOKS
from negotiation.view import Decision, Negotiator, NegotiatorFailure, View
from protocol.errors import InputError

TIMEOUT = "timeout"
LIMIT_VARIABLE = "HIGGLE_PLUGIN_TIMEOUT"
DEFAULT_LIMIT_SECONDS = 30.0
MAX_LIMIT_SECONDS = 86_400
MAX_HUNG_THREADS = 32

_T = TypeVar("_T")
_Jobs = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]

# For each thread that is in a call, by its queue: whose call it is, and when it is due back.
_busy: dict[_Jobs, tuple[str, float]] = {}


def time_limit() -> float | None:
    """The seconds that a plugin has for each call. None turns isolation off, as for a debugger."""
    typed = os.environ.get(LIMIT_VARIABLE, "").strip().lower()
    if typed == "off":
        return None
    try:
        if 0 < (seconds := float(typed or DEFAULT_LIMIT_SECONDS)) <= MAX_LIMIT_SECONDS:
            return seconds
    except ValueError:
        pass
    raise InputError(
        f"{LIMIT_VARIABLE} is {typed!r}. Give seconds above 0, up to {MAX_LIMIT_SECONDS}, or off."
    )


class PluginThread:
    """Makes one plugin's calls, in order. The thread ends when this object is dropped."""

    def __init__(self, label: str, seconds: float) -> None:
        now = monotonic()
        hung = sum(whose == label and due < now for whose, due in _busy.copy().values())
        if hung >= MAX_HUNG_THREADS:
            problem = f"{label} was not called, since {hung} earlier calls have not returned."
            raise NegotiatorFailure(TIMEOUT, f"{problem} Mend it, and start higgle again.")
        self._label, self._seconds = label, seconds
        self._jobs: _Jobs = SimpleQueue()
        Thread(target=_work, args=(self._jobs, label, seconds), name=label, daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def submit(self, call: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()
        self._jobs.put((future, partial(copy_context().run, call)))
        return future

    def call(self, call: Callable[[], _T], doing: str) -> _T:
        """Block until it returns, or raise `NegotiatorFailure` at the limit."""
        future = self.submit(call)
        if not wait([future], self._seconds).done:
            future.cancel()
            raise _too_slow(self._label, self._seconds, doing)
        return future.result()

    def seconds_left(self) -> float:
        """For the call in hand. Time spent behind it in the queue does not count against others."""
        busy = _busy.get(self._jobs)
        return self._seconds if busy is None else busy[1] - monotonic()


class Isolated:
    """A negotiator that is built at its first call, on the thread that makes all of them.

    A plain class gets a thread for each instance. The instances of an `async` one share a thread
    and its event loop, since they may share a client or a lock that belongs to one loop.
    """

    def __init__(
        self,
        label: str,
        make: Callable[[], Negotiator],
        seconds: float,
        is_async: bool,
        hooks: Collection[str] = (),
    ) -> None:
        self._label, self._make, self._seconds, self._is_async = label, make, seconds, is_async
        self._negotiator: Negotiator | None = None
        self._thread: PluginThread | None = None
        self._hooks = hooks

    def __getattr__(self, name: str) -> Callable[[Any], Awaitable[Any]]:
        if name not in HOOKS or name not in self._hooks:
            raise AttributeError(name)
        return partial(self._call, name)

    async def decide(self, view: View) -> Decision:
        decision: Decision = await self._call("decide", view)
        return decision

    async def _call(self, method: str, argument: object) -> Any:
        ask = partial(self._ask, method, argument)
        if self._is_async:
            return await self._on_shared_loop(ask)
        self._thread = thread = self._thread or PluginThread(self._label, self._seconds)
        answer = await self._wait(thread.submit(ask), thread.seconds_left)
        return await self._on_shared_loop(lambda: answer) if isawaitable(answer) else answer

    def _ask(self, method: str, argument: object) -> Any:
        if self._negotiator is None:
            self._negotiator = self._make()
        return getattr(self._negotiator, method)(argument)

    async def _on_shared_loop(self, ask: Callable[[], Any]) -> Any:
        async def answer() -> Any:
            given = ask()
            return await given if isawaitable(given) else given

        due = monotonic() + self._seconds
        future = asyncio.run_coroutine_threadsafe(answer(), _loop_of(self._label))
        return await self._wait(future, lambda: due - monotonic())

    async def _wait(self, future: Future[_T], seconds_left: Callable[[], float]) -> _T:
        waited = asyncio.wrap_future(future)
        try:
            while not future.done() and (left := seconds_left()) > 0:
                await asyncio.wait([waited], timeout=left)
            if future.cancelled():
                raise NegotiatorFailure(CRASHED, f"{self._label} cancelled its own task.")
            if future.done():
                return await waited
            doing = "to be built" if self._negotiator is None else "to decide"
            raise _too_slow(self._label, self._seconds, doing)
        finally:
            waited.cancel()


def _too_slow(label: str, seconds: float, doing: str) -> NegotiatorFailure:
    problem = f"{label} took over {seconds:g} seconds {doing}."
    return NegotiatorFailure(TIMEOUT, f"{problem} If it needs longer, set {LIMIT_VARIABLE}.")


def _work(jobs: _Jobs, label: str, seconds: float) -> None:
    while job := jobs.get():
        future, call = job
        if future.set_running_or_notify_cancel():
            _busy[jobs] = (label, monotonic() + seconds)
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
            del _busy[jobs]
        # An idle thread must not keep its owner alive, or it would never be told to end.
        del job, future, call


@cache
def _loop_of(label: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name=label, daemon=True).start()
    return loop
