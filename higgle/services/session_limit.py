"""A bound on the sessions that a supplier holds in memory, whichever binding brings them."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable

from protocol.acts import Act
from protocol.errors import PeerError
from protocol.record import Record
from protocol.terms import Enquiry, Opening
from scenarios.supplier_file import ServiceLimits
from supplier_agents.supplier import Supplier


class SessionLimit:
    """A `Channel`. It turns new sessions away when full, but never a session that has opened.

    So an acceptance always gets through, even one that waited days for a person.
    """

    def __init__(
        self, supplier: Supplier, limits: ServiceLimits, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._supplier = supplier
        self._limits = limits
        self._clock = clock
        # Each open session's buyer, and when it last made a valid move. The longest idle is first.
        self._open: OrderedDict[str, tuple[str, float]] = OrderedDict()
        self._by_buyer: Counter[str] = Counter()

    def open_sessions(self) -> int:
        self._drop_idle()
        return len(self._open)

    async def open(self, enquiry: Enquiry) -> Opening:
        session_id, buyer = self._supplier.session_id(enquiry), enquiry.buyer.did
        if session_id in self._open:
            return await self._supplier.open(enquiry)
        if not self._has_room(buyer):
            raise PeerError("busy")
        opening = await self._supplier.open(enquiry)
        self._heard(session_id, buyer)
        return opening

    async def send(self, session_id: str, act: Act) -> Act | None:
        if act.proof is None:
            raise PeerError("bad_signature")
        reply = await self._supplier.send(session_id, act)
        self._heard(session_id, act.proof.message["sender_did"])
        return reply

    async def record(self, session_id: str) -> Record:
        return await self._supplier.record(session_id)

    def _heard(self, session_id: str, buyer: str) -> None:
        self._release(session_id)
        if self._supplier.holds(session_id) and self._has_room(buyer):
            self._open[session_id] = (buyer, self._clock())
            self._by_buyer[buyer] += 1
        else:
            self._supplier.forget(session_id)

    def _has_room(self, buyer: str) -> bool:
        return (
            self.open_sessions() < self._limits.open_sessions
            and self._by_buyer[buyer] < self._limits.sessions_per_buyer
        )

    def _drop_idle(self) -> None:
        idle_since = self._clock() - self._limits.idle_seconds
        while self._open and next(iter(self._open.values()))[1] <= idle_since:
            session_id = next(iter(self._open))
            self._release(session_id)
            self._supplier.forget(session_id)

    def _release(self, session_id: str) -> None:
        if session_id in self._open:
            buyer, _ = self._open.pop(session_id)
            self._by_buyer[buyer] -= 1
            if not self._by_buyer[buyer]:
                del self._by_buyer[buyer]
