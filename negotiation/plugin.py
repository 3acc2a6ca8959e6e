"""A user's negotiator, wrapped so that whatever it raises is a failure that names it."""

from collections.abc import Awaitable, Callable
from inspect import isawaitable

from negotiation.failures import FAULTS, failure_from
from negotiation.turn import Answer
from negotiation.view import Decision, Negotiator, NegotiatorFailure, View, Wait


class Plugin:
    """`label` is how the user named it, such as `file.py:Class`."""

    def __init__(self, label: str, make: Callable[[], Negotiator]) -> None:
        self._label = label
        try:
            self._negotiator = make()
        except FAULTS as error:
            raise self._named(error, "while building") from error

    def decide(self, view: View) -> Answer:
        try:
            answer = self._negotiator.decide(view)
        except FAULTS as error:
            raise self._named(error) from error
        return (
            answer if type(answer) is Decision or not isawaitable(answer) else self._later(answer)
        )

    async def _later(self, answer: Awaitable[Decision | Wait]) -> Decision | Wait:
        try:
            return await answer
        except FAULTS as error:
            raise self._named(error) from error

    def _named(self, error: BaseException, when: str = "in") -> NegotiatorFailure:
        failure = failure_from(error)
        if failure is error:
            return failure
        return NegotiatorFailure(failure.cause, f"{failure}, {when} {self._label}")
