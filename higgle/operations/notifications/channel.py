"""What a way of telling people must do, and what it is given to tell."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from higgle.operations.waiting import Waiting, WaitKind

ANNOUNCED: tuple[WaitKind, ...] = ("approval", "conversation", "quote")


class Notification(Struct, frozen=True):
    """`url` is the wait's page. No channel sends its `why`, which may name a threshold."""

    wait: Waiting
    url: str
    folder: Path

    @property
    def id(self) -> str:
        """A request waits once. A quote or a conversation may wait again, under another id."""
        return self.wait.id if self.wait.approval else f"{self.wait.id}-{self.wait.since}"


class DeliveryFailed(Exception):
    """Its message is stored and shown, so it repeats no setting and none of a server's words."""


class Channel(Protocol):
    name: str
    kinds: Collection[WaitKind]

    async def send(self, notification: Notification, now: int) -> None:
        """Raises `DeliveryFailed`. The caller bounds the time."""
