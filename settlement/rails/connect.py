"""Choose between the simulator and a Stripe sandbox. Heavy imports wait until a rail opens."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from protocol.errors import InputError

if TYPE_CHECKING:
    from settlement.rails.stripe import StripeRail

SIMULATOR_KEY = "sk_test_simulator"
SIMULATOR_FILE = "stripe-simulator.sqlite"

_LOOPBACK_URL = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):([0-9]{1,5})/?", re.IGNORECASE)


def check_key(key: str) -> str:
    """Return a sandbox key without the spaces around it. No message repeats the key."""
    key = key.strip()
    if re.match(r"[srp]k_live_", key):
        raise InputError(
            "STRIPE_SECRET_KEY is a live key. Live payment needs a wallet to send the USDC, and "
            "none is wired in. Use a sandbox key (sk_test_...), or unset it to use the simulator."
        )
    if key.startswith("pk_"):
        raise InputError(
            "STRIPE_SECRET_KEY is a publishable key, which cannot take payments. "
            "Use the sandbox's secret key (sk_test_...)."
        )
    if not re.fullmatch(r"[sr]k_test_[A-Za-z0-9_]{1,247}", key):
        raise InputError(
            "STRIPE_SECRET_KEY is not a sandbox key: sk_test_ or rk_test_, then letters and "
            "digits, with no quotes. Copy it again, or unset it to use the simulator."
        )
    return key


def check_url(url: str) -> str:
    """Return a simulator's base URL, which must be on loopback."""
    match = _LOOPBACK_URL.fullmatch(url.strip())
    if match is None or not 0 < int(match[2]) < 2**16:
        raise InputError(
            "The Stripe simulator's address must be on this computer: http://127.0.0.1:PORT, "
            "http://localhost:PORT or http://[::1]:PORT."
        )
    return f"http://{match[1]}:{match[2]}"


@asynccontextmanager
async def open_rail(
    state_dir: Path, key: str | None, url: str | None = None
) -> AsyncIterator["StripeRail"]:
    """The simulator at `url`; else the sandbox of `key`; else a simulator kept in `state_dir`."""
    key = check_key(key) if key else None
    url = check_url(url) if url else None

    import httpx

    from protocol.http.client import http_client
    from protocol.http.server import serve
    from settlement.rails.stripe import StripeRail

    async with AsyncExitStack() as stack:
        if key and not url:
            http = await stack.enter_async_context(httpx.AsyncClient(timeout=30))
            yield StripeRail(http, key, None)
            return
        if url is None:
            from settlement.rails.stripe_sim.app import Simulator

            simulator = stack.enter_context(Simulator(state_dir / SIMULATOR_FILE))
            url = await stack.enter_async_context(serve(simulator.app))
        # A user's key is for Stripe alone, so no simulator is ever sent it.
        yield StripeRail(await stack.enter_async_context(http_client()), SIMULATOR_KEY, url)
