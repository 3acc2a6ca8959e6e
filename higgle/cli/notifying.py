"""Tell people of the waits that a command leaves behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from higgle.cli.output import warn
from protocol.errors import HiggleError

if TYPE_CHECKING:
    from higgle.store.store import Store


@contextmanager
def notifying(store: "Store") -> Iterator[None]:
    """Refuse a wrong setting first, and notify last, so that the command's output never waits."""
    from higgle.operations.notifications import configured

    configured()
    try:
        yield
    except (HiggleError, typer.Exit):
        # What stopped half way may have left a wait too.
        notify_now(store)
        raise
    notify_now(store)


def notify_now(store: "Store") -> None:
    from higgle.operations.notifications import notify_briefly
    from higgle.world.drivers import block_on

    for warning in block_on(notify_briefly(store)):
        warn(warning)
