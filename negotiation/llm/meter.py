"""What a job has spent on models, and whether it may spend more."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from negotiation.llm.call import Request, Tokens
from negotiation.llm.token_prices import ListPrice, Price

# For the schema, and for what a server wraps round a prompt.
_OVERHEAD_TOKENS = 1000


def worst_cost_nano(request: Request, price: Price | ListPrice) -> int:
    """No token is shorter than a byte, and no input is dearer than a write to the cache."""
    size = len((request.system + request.prompt).encode(errors="replace")) + _OVERHEAD_TOKENS
    return price.cost_nano(Tokens(cache_write=size, output=request.max_tokens))


class Meter:
    """A call starts only if the worst that it could cost still fits, so the limit always holds.

    Once a call is turned down it has `stopped`, and turns down every later one.
    """

    def __init__(self, limit_nano: int | None = None) -> None:
        self.limit_nano = limit_nano
        self.spent_nano = 0
        self.stopped = False
        self._in_doubt_nano = 0
        self._in_flight_nano = 0
        self._waiting: list[asyncio.Event] = []

    @property
    def committed_nano(self) -> int:
        """What was spent, and the most that the calls which got no answer could have cost."""
        return self.spent_nano + self._in_doubt_nano

    async def admit(self, worst_nano: int) -> bool:
        """Calls in flight usually cost far less than their worst, so wait before saying no."""
        while self.limit_nano is not None and not self.stopped:
            room = self.limit_nano - self.committed_nano
            if worst_nano + self._in_flight_nano <= room:
                break
            if worst_nano > room:
                self.stopped = True
            else:
                self._waiting.append(landed := asyncio.Event())
                await landed.wait()
        return not self.stopped

    @contextmanager
    def holding(self, worst_nano: int) -> Iterator[None]:
        self._in_flight_nano += worst_nano
        try:
            yield
        finally:
            self._in_flight_nano -= worst_nano
            while self._waiting:
                self._waiting.pop(0).set()

    def doubt(self, worst_nano: int) -> None:
        """A call with no answer, or no count of tokens, may still be billed. It keeps its room."""
        self._in_doubt_nano += worst_nano
