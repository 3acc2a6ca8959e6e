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

    So an acceptance always gets through, even one that waited days for a person. A long order
    for whose lines there is no room is not turned away: each of its messages reads it back.
    """

    def __init__(
        self, supplier: Supplier, limits: ServiceLimits, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._supplier = supplier
        self._limits = limits
        self._clock = clock
        # Each open session's buyer, when it last made a valid move, and its lines after the first.
        # The longest idle comes first.
        self._open: OrderedDict[str, tuple[str, float, int]] = OrderedDict()
        self._further_lines = 0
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
        held = self._supplier.held(session_id)
        further = len(held.opening.list_terms.lines) - 1 if held else 0
        if held and self._has_room(buyer, further):
            self._open[session_id] = (buyer, self._clock(), further)
            self._by_buyer[buyer] += 1
            self._further_lines += further
        else:
            self._supplier.forget(session_id)

    def _has_room(self, buyer: str, further_lines: int = 0) -> bool:
        return (
            self.open_sessions() < self._limits.open_sessions
            and self._by_buyer[buyer] < self._limits.sessions_per_buyer
            and self._further_lines + further_lines <= self._limits.further_lines
        )

    def _drop_idle(self) -> None:
        idle_since = self._clock() - self._limits.idle_seconds
        while self._open and next(iter(self._open.values()))[1] <= idle_since:
            session_id = next(iter(self._open))
            self._release(session_id)
            self._supplier.forget(session_id)

    def _release(self, session_id: str) -> None:
        if session_id in self._open:
            buyer, _, further = self._open.pop(session_id)
            self._further_lines -= further
            self._by_buyer[buyer] -= 1
            if not self._by_buyer[buyer]:
                del self._by_buyer[buyer]
