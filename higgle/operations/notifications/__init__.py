"""Tell people what waits for them, by the webhook and the mail that the environment names."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from higgle.store.notifications import Undelivered
from higgle.store.store import Store
from protocol.errors import HiggleError, InputError

if TYPE_CHECKING:
    from higgle.operations.notifications.channel import Channel
    from higgle.operations.notifications.notifier import Notifier

# A person is waiting for the command to end. A service, or `higgle resume`, is more patient.
_BRIEF_SECONDS = 4


def configured(webhook_url: str | None = None, hears_all: bool = False) -> "Notifier | None":
    """None if no channel is set, and an `InputError` if one is set wrongly.

    The arguments are the console's flags, which come before the environment.
    """
    url = webhook_url or _setting("HIGGLE_WEBHOOK_URL")
    recipient = _setting("HIGGLE_NOTIFY_TO")
    if hears_all and not url:
        raise InputError("--webhook-all needs --webhook URL, or HIGGLE_WEBHOOK_URL.")
    if not (url or recipient):
        return None
    # Only now, so that a command with nobody to tell starts no slower.
    from higgle.operations.notifications.by_mail import ByMail
    from higgle.operations.notifications.notifier import Notifier
    from higgle.operations.notifications.webhook import Receiver

    channels: list[Channel] = []
    if url:
        hears_all = hears_all or _is_on("HIGGLE_WEBHOOK_ALL")
        channels.append(Receiver(url, _setting("HIGGLE_WEBHOOK_SECRET"), hears_all))
    if recipient:
        channels.append(ByMail(recipient, _setting("HIGGLE_NOTIFY_FROM")))
    return Notifier(channels)


async def notify(store: Store, *, at_once: bool = False) -> list[Undelivered]:
    """Deliver what is due, and give this call's failures. `at_once` cuts their pauses short."""
    notifier = configured()
    return await notifier.deliver(store, at_once=at_once) if notifier else []


async def notify_briefly(store: Store) -> list[str]:
    """As `notify`, after work that is done and must not look failed. It gives warnings."""
    try:
        notifier = configured()
        return warnings(await notifier.deliver(store, seconds=_BRIEF_SECONDS) if notifier else [])
    except HiggleError as error:
        return [f"A notification may not have been sent. {error}"]


def warnings(failures: Iterable[Undelivered]) -> list[str]:
    """One line for each channel and problem, however many waits it kept back."""
    groups: dict[tuple[str, str], list[str]] = {}
    for one in failures:
        groups.setdefault((one.channel, one.problem), []).append(one.wait_id)
    return [
        f"The {channel} about {first}{f' and {len(others):,} more' if others else ''} was not "
        f"delivered. {problem} `higgle resume` tries again."
        for (channel, problem), (first, *others) in groups.items()
    ]


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _is_on(name: str) -> bool:
    if (value := _setting(name).lower()) not in ("", "0", "false", "1", "true"):
        raise InputError(f"Set {name} to 1 or 0.")
    return value in ("1", "true")
