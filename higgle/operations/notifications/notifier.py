"""Deliver each wait once on each channel, from any number of processes."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from higgle.operations.notifications.channel import ANNOUNCED, Channel, DeliveryFailed, Notification
from higgle.operations.repeating import repeating
from higgle.operations.waiting import waiting
from higgle.store import notifications as stored
from higgle.store.files import write_whole
from higgle.store.notifications import Undelivered
from higgle.store.store import Store

_T = TypeVar("_T")

_POLL_SECONDS = 1
_TIMEOUT_SECONDS = 10

_CONSOLE_FILE = "console-url"
_DEFAULT_CONSOLE = "http://127.0.0.1:8703"

_log = logging.getLogger("higgle")


class WithStore(Protocol):
    """Does one step of work on the store, on whichever thread its owner wants that done."""

    def __call__(self, work: Callable[[Store], _T], /) -> Awaitable[_T]: ...


class Notifier:
    """At least once: a crash just after a delivery repeats it, under the same id."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self._channels = channels

    async def deliver(
        self, store: Store | WithStore, *, at_once: bool = False, seconds: float = _TIMEOUT_SECONDS
    ) -> list[Undelivered]:
        """One pass, and its failures. No try lasts over `seconds`, and none begins after them."""
        with_store = _on_this_thread(store) if isinstance(store, Store) else store
        due = await with_store(partial(self._due, at_once=at_once))
        passes = [
            _Pass(with_store, channel, at_once, seconds).run(notifications)
            for channel, notifications in zip(self._channels, due, strict=True)
        ]
        return [one for failures in await asyncio.gather(*passes) for one in failures]

    def in_background(self, store: Store | WithStore) -> AbstractAsyncContextManager[None]:
        """For a service: deliver whatever falls due, and log each failure."""

        async def deliver() -> None:
            for one in await self.deliver(store):
                fields = {"id": one.wait_id, "problem": one.problem}
                _log.warning("%s failed", one.channel, extra={"fields": fields})

        return repeating("notifications", deliver, _POLL_SECONDS)

    def _due(self, store: Store, at_once: bool) -> list[list[Notification]]:
        """What each channel is to try. Failures whose wait is over are dropped."""
        # Read before the queue, so that one which another process adds meanwhile is not dropped.
        unfinished = stored.unfinished(store)
        console, folder = _console_url(store.folder), store.folder.absolute()
        found = [Notification(one, console + one.page, folder) for one in waiting(store, ANNOUNCED)]
        stored.drop(store, unfinished - {one.id for one in found})
        return [_due_on(channel, found, store, at_once) for channel in self._channels]


def _due_on(
    channel: Channel, found: list[Notification], store: Store, at_once: bool
) -> list[Notification]:
    """The least tried and newest first, so that old failures cannot hold up a command's own."""
    due = [
        (tries, -one.wait.since, one)
        for one in found
        if one.wait.kind in channel.kinds
        and (tries := stored.tries_if_due(store, one.id, channel.name, at_once)) is not None
    ]
    return [one for *_, one in sorted(due, key=lambda entry: entry[:2])]


class _Pass:
    """One channel's tries, one after another."""

    def __init__(
        self, with_store: WithStore, channel: Channel, at_once: bool, seconds: float
    ) -> None:
        self._with_store = with_store
        self._channel = channel
        self._at_once = at_once
        self._seconds = seconds

    async def run(self, due: list[Notification]) -> list[Undelivered]:
        failures: list[Undelivered] = []
        deadline = time.monotonic() + self._seconds
        for done, one in enumerate(due):
            if time.monotonic() >= deadline:
                rest = [left.id for left in due[done:]]
                put_off = partial(stored.put_off, ids=rest, channel=self._channel.name)
                return failures + await self._with_store(put_off)
            failures += await self._try(one)
        return failures

    async def _try(self, one: Notification) -> list[Undelivered]:
        with_store, row = self._with_store, (one.id, self._channel.name)
        if not await with_store(lambda store: stored.claim(store, *row, self._at_once)):
            return []
        try:
            problem = await self._send(one, await with_store(lambda store: store.clock()))
        except asyncio.CancelledError:
            await with_store(lambda store: stored.note_failed(store, *row, "It was interrupted."))
            raise
        if problem is not None:
            return await with_store(lambda store: stored.note_failed(store, *row, problem))
        await with_store(lambda store: stored.note_delivered(store, *row))
        return []

    async def _send(self, one: Notification, now: int) -> str | None:
        """The problem, if there is one."""
        try:
            async with asyncio.timeout(self._seconds):
                await self._channel.send(one, now)
        except DeliveryFailed as failure:
            return str(failure)
        except TimeoutError:
            return f"There was no answer in {self._seconds:g} seconds."
        except Exception as error:
            # Such as a proxy or a certificate file that is set wrongly. Its words may name either.
            return f"It could not be sent ({type(error).__name__})."
        return None


def _on_this_thread(store: Store) -> WithStore:
    async def with_store(work: Callable[[Store], _T], /) -> _T:
        return work(store)

    return with_store


def note_console_url(folder: Path, url: str) -> None:
    """Leave the console's address where every process that notifies will find it for its links."""
    with suppress(OSError):
        write_whole(folder / _CONSOLE_FILE, url.encode(), 0o666)


def _console_url(folder: Path) -> str:
    try:
        return (folder / _CONSOLE_FILE).read_text(encoding="utf-8").strip() or _DEFAULT_CONSOLE
    except (OSError, UnicodeDecodeError):
        return _DEFAULT_CONSOLE
