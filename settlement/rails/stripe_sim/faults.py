"""Ways in which a test can make the simulator misbehave."""

from collections import defaultdict, deque
from typing import Literal

Operation = Literal[
    "create",
    "retrieve",
    "list",
    "deposit",
    "cancel",
    "refund",
    "refunds",
    "address",
    "addresses",
    "account",
    "accounts",
]

Fault = Literal[
    "lost_request",  # The connection drops, and nothing was done.
    "lost_reply",  # The work is done, then the connection drops.
    "error_before",  # A 500 that is replayed under its key, and nothing was done.
    "error_after",  # The same 500, though the work was done.
    "rate_limit",  # A 429.
    "stall",  # The request stays in flight for `stall_seconds`.
    "failed_deposit",  # The deposit is taken, and then fails.
    "failed_refund",  # The refund is taken, and then fails.
]


class Faults:
    """Each queued fault strikes one request, in order. A client's retry is a new request."""

    def __init__(self) -> None:
        self.preview_access = True
        self.stall_seconds = 0.1
        self._queues: defaultdict[Operation, deque[Fault]] = defaultdict(deque)

    def add(self, operation: Operation, fault: Fault, times: int = 1) -> None:
        self._queues[operation].extend([fault] * times)

    def take(self, operation: Operation) -> Fault | None:
        queue = self._queues[operation]
        return queue.popleft() if queue else None

    def clear(self) -> None:
        self._queues.clear()
