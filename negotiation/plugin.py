"""A user's negotiator, wrapped so that what it raises or gets wrong is a failure that names it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from inspect import getattr_static, isawaitable, isfunction, signature
from math import isfinite
from typing import Any

from negotiation.failures import CRASHED, FAULTS, failure_from
from negotiation.hooks import HOOKS, PriceView
from negotiation.turn import Answer
from negotiation.view import Decision, Negotiator, NegotiatorFailure, Offer, View, Wait
from protocol.errors import InputError


class _Mistake(Exception):
    """An answer that makes no sense. The message is the fix."""


class Plugin:
    """`label` is how the user named it, such as `file.py:Class`. It has that class's hooks."""

    def __init__(self, label: str, make: Callable[[], Negotiator]) -> None:
        self._label = label
        try:
            self._negotiator = make()
        except FAULTS as error:
            raise self._named(error, "while building") from error

    def __getattr__(self, name: str) -> Callable[[Any], object]:
        if name not in HOOKS or not callable(getattr(self._negotiator, name, None)):
            raise AttributeError(name)
        return partial(self._hook, name)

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

    def _hook(self, name: str, given: Any) -> object:
        try:
            # A copy, which it may sort or shorten.
            answer = getattr(self._negotiator, name)(given.copy() if type(given) is list else given)
        except FAULTS as error:
            raise self._named(error, f"in `{name}` of") from error
        if isawaitable(answer):
            return self._hook_later(name, given, answer)
        return self._checked(name, given, answer)

    async def _hook_later(self, name: str, given: Any, coming: Awaitable[object]) -> object:
        try:
            answer = await coming
        except FAULTS as error:
            raise self._named(error, f"in `{name}` of") from error
        return self._checked(name, given, answer)

    def _checked(self, name: str, given: Any, answer: object) -> object:
        try:
            return _CHECKS[name](answer, given)
        except _Mistake as fix:
            problem = f"`{name}` of {self._label} returned {answer!r:.80}."
            raise NegotiatorFailure(CRASHED, f"{problem} {fix}") from None
        except FAULTS as error:
            raise self._named(error, f"in `{name}` of") from error

    def _named(self, error: BaseException, when: str = "in") -> NegotiatorFailure:
        failure = failure_from(error)
        if failure is error:
            return failure
        return NegotiatorFailure(failure.cause, f"{failure}, {when} {self._label}")


def hooks_of(plugin: object, label: str) -> frozenset[str]:
    """Those that the class has. Raises `InputError` for one that could not be called."""
    found = frozenset(name for name in HOOKS if callable(getattr(plugin, name, None)))
    for name in sorted(found):
        method = signature(getattr(plugin, name))
        is_unbound = isfunction(getattr_static(plugin, name, None))
        try:
            method.bind(*[None] * (1 + is_unbound))
        except TypeError:
            raise InputError(
                f"{label} has a method {name}{method}, which higgle would call as "
                f"{name}(self, {HOOKS[name]}). Give it that one argument, or another name."
            ) from None
    return found


def near_misses(plugin: object) -> Iterator[tuple[str, str]]:
    """Each method whose name is nearly that of a hook which the class lacks, with that hook."""
    lacking = [name for name in HOOKS if not hasattr(plugin, name)]
    for name in (name for name in dir(plugin) if not name.startswith("_")):
        if callable(getattr(plugin, name, None)):
            yield from ((name, hook) for hook in get_close_matches(name.lower(), lacking, 1, 0.85))


def _shortlist(answer: object, listings: Sequence[object]) -> list[object]:
    fix = "Return a list of the listings that it was given, such as listings[:3], or [] for none."
    if not isinstance(answer, Iterable) or isinstance(answer, str | Mapping):
        raise _Mistake(fix)
    given, picked = set(map(id, listings)), list(answer)
    if not all(id(one) in given or one in listings for one in picked):
        raise _Mistake(fix)
    return picked


def _choice(answer: object, offers: Sequence[Offer]) -> object:
    if answer is not None and not (isinstance(answer, Offer) and answer in offers):
        raise _Mistake("Return one of the offers that it was given, or None to buy nothing.")
    return answer


def _list_price(answer: Any, view: PriceView) -> int:
    example = f"such as {view.list_price_minor} for its present one"
    if isinstance(answer, bool) or not hasattr(answer, "__float__") or not isfinite(answer):
        raise _Mistake(f"Return a list price in minor units, {example}.")
    if (price := round(float(answer))) < view.cost_minor:
        raise _Mistake(
            f"That is below its cost of {view.cost_minor}. Prices are in minor units, {example}: "
            "return max(price, view.cost_minor)."
        )
    return price


_CHECKS: dict[str, Callable[[Any, Any], object]] = {
    "learn": lambda answer, outcome: None,
    "set_price": _list_price,
    "shortlist": _shortlist,
    "choose": _choice,
}
