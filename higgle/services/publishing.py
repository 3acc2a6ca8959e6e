"""Keep a supplier's record in a directory for as long as it runs."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from directory.client import DirectoryClient
from directory.content import Record, cid
from higgle.services.json_logging import log_event
from protocol.errors import PeerError
from protocol.signing import Identity

# Short, so that a killed supplier soon drops out, and an emptied directory soon fills again.
LIFETIME_SECONDS = 15 * 60
RENEWAL_SECONDS = 60.0

_FIRST_RETRY_SECONDS = 0.5
_WITHDRAWAL_TIMEOUT_SECONDS = 3


@asynccontextmanager
async def published(
    directory: DirectoryClient,
    record: Record,
    identity: Identity,
    renewal_seconds: float = RENEWAL_SECONDS,
) -> AsyncIterator[None]:
    """Try once before entering, then renew, and withdraw on leaving.

    A directory that is down never stops the supplier: its open sessions do not need one.
    """

    async def publish(was_listed: bool) -> bool:
        try:
            record_cid = await directory.publish(record, identity, LIFETIME_SECONDS)
        except PeerError as error:
            log_event("not published", logging.WARNING, code=error.code, detail=str(error))
            return False
        log_event("published", logging.DEBUG if was_listed else logging.INFO, cid=record_cid)
        return True

    async def renew(listed: bool) -> None:
        retry_seconds = _FIRST_RETRY_SECONDS
        while True:
            await asyncio.sleep(renewal_seconds if listed else min(retry_seconds, renewal_seconds))
            retry_seconds = _FIRST_RETRY_SECONDS if listed else min(2 * retry_seconds, 60)
            listed = await publish(listed)

    renewing = asyncio.create_task(renew(await publish(False)))
    try:
        yield
    finally:
        renewing.cancel()
        await asyncio.gather(renewing, return_exceptions=True)
        await _withdraw(directory, record, identity)


async def _withdraw(directory: DirectoryClient, record: Record, identity: Identity) -> None:
    try:
        async with asyncio.timeout(_WITHDRAWAL_TIMEOUT_SECONDS):
            await directory.withdraw(cid(record), identity)
    except (PeerError, TimeoutError) as error:
        log_event("not withdrawn", logging.WARNING, detail=str(error) or "No answer in time.")
    else:
        log_event("withdrawn", cid=cid(record))
