"""An exception in a negotiator's own code, as a failure with a name."""

import traceback
from collections.abc import Callable

from negotiation.view import Decision, Negotiator, NegotiatorFailure, View

CRASHED = "negotiator_error"


def failure_from(error: Exception) -> NegotiatorFailure:
    if isinstance(error, NegotiatorFailure):
        return error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.filename}:{frame.lineno}"
    return NegotiatorFailure(CRASHED, f"{type(error).__name__}: {error} ({where})")


def build(factory: Callable[[], Negotiator]) -> Negotiator:
    """A negotiator that cannot be built fails at its first decision, like any other."""
    try:
        return factory()
    except Exception as error:
        return _Unbuilt(failure_from(error))


class _Unbuilt:
    def __init__(self, failure: NegotiatorFailure) -> None:
        self._failure = failure

    def decide(self, view: View) -> Decision:
        raise self._failure
