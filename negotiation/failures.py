"""An exception in a negotiator's own code, as a failure with a name."""

import asyncio
import traceback
from collections.abc import Callable

from msgspec import Struct

from negotiation.view import Decision, Negotiator, NegotiatorFailure, View
from protocol.currencies import coin_of

CRASHED, INVALID_MOVE = "negotiator_error", "invalid_move"

# All that a negotiator can raise by its own doing. Ctrl-C is the user's.
FAULTS = (Exception, SystemExit, asyncio.CancelledError)


def failure_from(error: BaseException) -> NegotiatorFailure:
    if isinstance(error, NegotiatorFailure):
        return error
    if isinstance(error, asyncio.CancelledError) and _is_cancelling():
        raise error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.filename}:{frame.lineno}"
    return NegotiatorFailure(CRASHED, f"{type(error).__name__}: {error}{_fields(error)} ({where})")


def build(factory: Callable[[], Negotiator]) -> Negotiator:
    """A negotiator that cannot be built fails at its first decision, like any other."""
    try:
        return factory()
    except FAULTS as error:
        return _Unbuilt(failure_from(error))


def require_whole_cents(view: View, what: str) -> None:
    if view.per != 1:
        coins = coin_of(view.currency, plural=True)
        problem = f"{what} is in whole {coins}, and the price of {view.item} is finer."
        raise NegotiatorFailure("fine_price", f"{problem} Price it by the hundred or the thousand.")


def _fields(error: BaseException) -> str:
    """What there is, on one of the objects that a negotiator is given, in place of a wrong name."""
    if not (isinstance(error, AttributeError) and isinstance(error.obj, Struct)):
        return ""
    return f". It has {', '.join(error.obj.__struct_fields__)}"


def _is_cancelling() -> bool:
    """Whether somebody is stopping the purchase. If not, the negotiator cancelled its own work."""
    try:
        task = asyncio.current_task()
    except RuntimeError:  # There is no event loop.
        return False
    return task is not None and task.cancelling() > 0


class _Unbuilt:
    def __init__(self, failure: NegotiatorFailure) -> None:
        self._failure = failure

    def decide(self, view: View) -> Decision:
        raise self._failure
