"""The rounds of a purchase, with every open negotiation in step."""

import asyncio
from collections.abc import Coroutine, Sequence
from types import CoroutineType
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from buyer_agent.negotiation import Negotiation
from negotiation.failures import CRASHED
from negotiation.seat import Choice, Verdict
from negotiation.view import Negotiator, NegotiatorFailure, Offer
from protocol.rulebook import BUYER

_T = TypeVar("_T")


async def each(calls: Sequence[Coroutine[Any, Any, _T]], concurrent: bool) -> list[_T]:
    """The results in the order of the calls. Fanning out is slower unless the calls wait on I/O."""
    if concurrent:
        return await asyncio.gather(*calls)
    return [await call for call in calls]


async def exchange(negotiations: Sequence[Negotiation], concurrent: bool) -> None:
    """Send all that is unsent. Replies are taken in shortlist order, whichever came first."""
    if not concurrent:
        for one in negotiations:
            while one.unsent is not None:
                one.take(await one.deliver())
        return
    while sending := [one for one in negotiations if one.unsent is not None]:
        replies = await asyncio.gather(*[one.deliver() for one in sending])
        for one, reply in zip(sending, replies, strict=True):
            one.take(reply)


async def bargain(
    negotiations: Sequence[Negotiation], negotiator: Negotiator, concurrent: bool
) -> NegotiatorFailure | None:
    """Play until each negotiation is agreed, ended or waiting. Stop if the negotiator crashes.

    An agreed offer waits while the others go on, so the quickest supplier has no advantage.
    """
    while True:
        playing, verdicts = _ask(negotiations, negotiator)
        if not playing:
            return None
        if CoroutineType in map(type, verdicts):
            verdicts = await asyncio.gather(*map(_awaited, verdicts))
        for one, verdict in zip(playing, verdicts):  # noqa: B905 (strict is slow, and they match)
            one.play(verdict)
            if type(verdict) is not Choice and verdict.cause == CRASHED:
                return cast(NegotiatorFailure, verdict)
        await exchange(negotiations, concurrent)


def is_mid_round(negotiations: Sequence[Negotiation]) -> bool:
    """Whether a restart finds only some of a round's moves made.

    The rest must be made before any is sent, or they would see replies that they never should have.
    """
    bargaining = [one for one in negotiations if not (one.ended or one.agreed)]
    ahead = max((one.seat.session.round for one in bargaining if one.unsent), default=0)
    return any(one.seat.session.round < ahead for one in bargaining if not one.unsent)


def _ask(
    negotiations: Sequence[Negotiation], negotiator: Negotiator
) -> tuple[list[Negotiation], list[Any]]:
    """Those still bargaining, and the verdict or its coroutine for each, from the same offers."""
    live = [one for one in negotiations if not one.ended]
    asks = tuple(
        [
            _overtaken(one) if one.waiting else one.seat.their_offers[-1]
            for one in live
            if one.seat.their_offers
        ]
    )
    playing, verdicts, place = [], [], 0
    for one in live:
        seat = one.seat
        after = place + 1 if seat.their_offers else place
        if not (one.agreed or one.waiting or one.unsent):
            playing.append(one)
            verdicts.append(seat.decide(negotiator, seat.view(asks[:place] + asks[after:])))
        place = after
    return playing, verdicts


def _overtaken(one: Negotiation) -> Offer:
    """A waiting negotiation's last ask. Once the buyer has answered it, it cannot be taken."""
    ask = one.seat.their_offers[-1]
    return replace(ask, expires_at=-1) if one.seat.session.acts[-1].sender is BUYER else ask


async def _awaited(verdict: Verdict | Coroutine[Any, Any, Verdict]) -> Verdict:
    return await verdict if isinstance(verdict, Coroutine) else verdict
