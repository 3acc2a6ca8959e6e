"""What a seller's firm offers and sales have used of its mandates."""

from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace


class MandateClaim(Struct, frozen=True):
    """One session's amount in each account that it draws on. A sale has no `held_until`."""

    session_id: str
    amounts: dict[str, int]
    at: int
    held_until: int | None


class Claims(Protocol):
    """Each method is safe to repeat. A session has one claim at most."""

    def drawn(self, account: str, now: int, but_session: str, after: int = -1) -> int:
        """What was claimed later than `after`, and is sold or still held."""

    def hold(self, claim: MandateClaim) -> None: ...

    def keep(self, session_id: str) -> None:
        """Make the session's claim permanent."""

    def release(self, session_id: str) -> None:
        """Drop the session's claim, unless it is permanent."""


class MemoryClaims:
    def __init__(self) -> None:
        self._claims: dict[str, MandateClaim] = {}

    def drawn(self, account: str, now: int, but_session: str, after: int = -1) -> int:
        return sum(
            claim.amounts.get(account, 0)
            for claim in self._claims.values()
            if claim.session_id != but_session and claim.at > after
            if claim.held_until is None or claim.held_until >= now
        )

    def hold(self, claim: MandateClaim) -> None:
        self._claims[claim.session_id] = claim

    def keep(self, session_id: str) -> None:
        if (claim := self._claims.get(session_id)) is not None:
            self._claims[session_id] = replace(claim, held_until=None)

    def release(self, session_id: str) -> None:
        if (claim := self._claims.get(session_id)) is not None and claim.held_until is not None:
            del self._claims[session_id]
