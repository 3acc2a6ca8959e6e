"""Every model call of a job goes through here, to a back end or to a recording."""

import asyncio
from collections.abc import Callable
from decimal import Decimal

from anyio.lowlevel import RunVar

from negotiation.llm.backends import open_backend
from negotiation.llm.call import Call, ModelFailure, Reply, Request, Tokens
from negotiation.llm.meter import Meter, worst_cost_nano
from negotiation.llm.recording import Recording
from negotiation.llm.settings import ModelSettings
from negotiation.llm.token_prices import NANO_PER_USD
from protocol.errors import HiggleError, InputError

# A server's slots are shared by every purchase on the event loop, whichever job it belongs to.
_SLOTS: RunVar[dict[tuple[object, ...], asyncio.Semaphore]] = RunVar("model slots")
_UNANSWERED = (ModelFailure.TIMEOUT, ModelFailure.UNREACHABLE)


class ModelClient:
    """`record` is shown each call once it is journalled."""

    def __init__(
        self,
        max_cost_usd: Decimal | None = None,
        replay: Recording | None = None,
        record: Callable[[Call], None] | None = None,
    ) -> None:
        self.replay = replay
        self.record = record
        self.meter = Meter(None if max_cost_usd is None else int(max_cost_usd * NANO_PER_USD))
        self._first_miss: str | None = None

    def check(self, settings: ModelSettings) -> None:
        """Raise `InputError` now for whatever would stop the first call."""
        if self.replay is not None:
            return
        open_backend(settings)
        if self.meter.limit_nano is not None and settings.known_price is None:
            raise InputError(
                f"--max-cost needs the price of {settings.model}. Give its negotiator "
                "`price: {input: 2, output: 10}`, in dollars per million tokens."
            )

    def raise_on_miss(self) -> None:
        """A miss only ends one negotiation, but it means that the whole run is not a replay."""
        if self._first_miss is not None:
            raise HiggleError(self._first_miss)

    async def ask(
        self, settings: ModelSettings, request: Request, turn: str
    ) -> tuple[Reply, int | None]:
        """The reply and its cost. `turn` says whose call this is, which a replay looks up."""
        if self.replay is not None:
            return self._look_up(self.replay, request, turn), 0
        try:
            backend = open_backend(settings)
        except InputError as error:
            # A resumed purchase may run where the key is no longer set.
            return Reply(failure=ModelFailure.NOT_SET_UP, detail=str(error)), 0
        price, meter = settings.known_price, self.meter
        worst = worst_cost_nano(request, price) if price else 0
        async with _slot(settings):
            if not await meter.admit(worst):
                detail = "Another model call could have passed --max-cost."
                return Reply(failure=ModelFailure.MAX_COST, detail=detail), 0
            with meter.holding(worst):
                reply = await backend.complete(request, settings.timeout)
                return reply, self._charge(settings, reply, worst)

    def _charge(self, settings: ModelSettings, reply: Reply, worst_nano: int) -> int | None:
        """Count the reply against the limit, and give its cost, or None if that is unknown."""
        if (price := settings.known_price) is None:
            return None
        was_answered = bool(reply.text) or reply.failure in (None, ModelFailure.CUT_OFF)
        if worst_nano and was_answered and reply.tokens == Tokens():
            self.meter.doubt(worst_nano)
            return None
        if reply.failure in _UNANSWERED:
            self.meter.doubt(worst_nano)
        cost = price.cost_nano(reply.tokens)
        if reply.other_model and settings.price is None:
            self.meter.doubt(cost)
            return None
        self.meter.spent_nano += cost
        return cost

    def _look_up(self, recording: Recording, request: Request, turn: str) -> Reply:
        if (reply := recording.reply_to(request, turn)) is not None:
            return reply
        detail = (
            f"{recording.name} has no reply for {turn}. "
            "Replay with the scenario, seed, model and options that it was made with."
        )
        self._first_miss = self._first_miss or detail
        return Reply(failure=ModelFailure.REPLAY_MISS, detail=detail)


def _slot(settings: ModelSettings) -> asyncio.Semaphore:
    slots = _SLOTS.get({})
    _SLOTS.set(slots)
    server = (settings.served_by, settings.base_url, settings.concurrency)
    return slots.setdefault(server, asyncio.Semaphore(settings.concurrency))
