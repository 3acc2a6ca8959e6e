"""The rounds of a purchase, with every open negotiation in step."""

import asyncio
from collections.abc import Coroutine, Sequence
from inspect import iscoroutinefunction
from typing import Any, TypeVar

from buyer_agent.negotiation import Negotiation
from negotiation.seat import CRASHED
from negotiation.view import Negotiator, NegotiatorFailure

_T = TypeVar("_T")


async def each(calls: Sequence[Coroutine[Any, Any, _T]], concurrent: bool) -> list[_T]:
    """The results in the order of the calls. Fanning out is slower unless the calls wait on I/O."""
    if concurrent:
        return await asyncio.gather(*calls)
    return [await call for call in calls]


async def exchange(negotiations: Sequence[Negotiation], concurrent: bool) -> None:
    """Send all that is unsent. Replies are taken in shortlist order, whichever came first."""
    while sending := [one for one in negotiations if one.unsent is not None]:
        replies = await each([one.deliver() for one in sending], concurrent)
        for one, reply in zip(sending, replies, strict=True):
            one.take(reply)


async def bargain(
    negotiations: Sequence[Negotiation], negotiator: Negotiator, concurrent: bool
) -> NegotiatorFailure | None:
    """Play until each negotiation is agreed or has ended. Stop early if the negotiator crashes.

    An agreed offer waits while the others go on, so the quickest supplier has no advantage.
    """
    thinks = iscoroutinefunction(negotiator.decide)
    while playing := [one for one in negotiations if not (one.ended or one.agreed)]:
        live = [one for one in negotiations if not one.ended and one.seat.their_offers]
        views = [
            one.seat.view(
                tuple([rival.seat.their_offers[-1] for rival in live if rival is not one])
            )
            for one in playing
        ]
        asking = [one.seat.choose(negotiator, v) for one, v in zip(playing, views, strict=True)]
        for one, choice in zip(playing, await each(asking, thinks), strict=True):
            if isinstance(choice, NegotiatorFailure) and choice.cause == CRASHED:
                return choice
            one.play(choice)
        await exchange(playing, concurrent)
    return None
