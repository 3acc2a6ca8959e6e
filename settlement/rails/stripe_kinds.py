"""Stripe's rows in the table of rails. Heavy imports wait until a rail opens."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.withheld import CHAIN_URL
from settlement.rails.rail import Environment, RailKind

if TYPE_CHECKING:
    from settlement.rails.stripe import StripeRail

SIMULATOR_KEY = "sk_test_simulator"
SIMULATOR_FILE = "stripe-simulator.sqlite"

_LOOPBACK_URL = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):([0-9]{1,5})/?", re.IGNORECASE)


def is_live(key: str | None) -> bool:
    return key is not None and key.startswith(("sk_live_", "rk_live_"))


def secret_key(environment: Environment) -> str | None:
    """The key, without the spaces around it, if one is set. No message repeats it."""
    if not (key := environment.get("STRIPE_SECRET_KEY")):
        return None
    key = key.strip()
    if is_live(key) and not environment.get(CHAIN_URL, "").strip():
        raise InputError(
            "STRIPE_SECRET_KEY is a live key. Live payment needs a wallet to send the USDC: see "
            "docs/wallet.md. Or use a sandbox key (sk_test_...), or unset it to use the simulator."
        )
    if key.startswith("pk_"):
        raise InputError(
            "STRIPE_SECRET_KEY is a publishable key, which cannot take payments. "
            "Use the sandbox's secret key (sk_test_...)."
        )
    if not re.fullmatch(r"[sr]k_(test|live)_[A-Za-z0-9_]{1,247}", key):
        raise InputError(
            "STRIPE_SECRET_KEY is not a sandbox key: sk_test_ or rk_test_, then letters and "
            "digits, with no quotes. Copy it again, or unset it to use the simulator."
        )
    return key


def _sandbox_key(environment: Environment) -> str | None:
    return None if is_live(key := secret_key(environment)) else key


def simulator_url(environment: Environment) -> str | None:
    """A served simulator's base URL, if one is set. It must be on loopback."""
    if not (url := environment.get("HIGGLE_STRIPE_URL")):
        return None
    match = _LOOPBACK_URL.fullmatch(url.strip())
    if match is None or not 0 < int(match[2]) < 2**16:
        raise InputError(
            "The Stripe simulator's address must be on this computer: http://127.0.0.1:PORT, "
            "http://localhost:PORT or http://[::1]:PORT."
        )
    return f"http://{match[1]}:{match[2]}"


@asynccontextmanager
async def open_stripe(
    state_dir: Path, environment: Environment, url: str
) -> AsyncIterator["StripeRail"]:
    import httpx

    from settlement.rails.stripe import StripeRail

    async with httpx.AsyncClient(timeout=30) as http:
        yield StripeRail(http, secret_key(environment) or "", None)


@asynccontextmanager
async def open_served(
    state_dir: Path, environment: Environment, url: str
) -> AsyncIterator["StripeRail"]:
    """A user's key is for Stripe alone, so no simulator is ever sent it."""
    from protocol.http.client import http_client
    from settlement.rails.stripe import StripeRail

    async with http_client() as http:
        yield StripeRail(http, SIMULATOR_KEY, url)


@asynccontextmanager
async def open_bundled(
    state_dir: Path, environment: Environment, url: str, chain_url: str | None = None
) -> AsyncIterator["StripeRail"]:
    from protocol.http.server import serve
    from settlement.rails.stripe_sim.app import Simulator

    with Simulator(state_dir / SIMULATOR_FILE) as simulator:
        async with (
            simulator.watching(chain_url),
            serve(simulator.app) as url,
            open_served(state_dir, environment, url) as rail,
        ):
            yield rail


BUNDLED = RailKind(
    name="stripe-simulator",
    min_transfer_minor=50,
    max_transfer_minor=1_000_000,
    connect=open_bundled,
    on_receipt="the bundled Stripe simulator (no real money moved)",
    place="the state folder's own Stripe simulator",
    remedy="That simulator does not answer there. Serve it again with the state that it had, "
    "and if its address has changed, set HIGGLE_STRIPE_URL.",
)
SERVED = replace(
    BUNDLED,
    connect=open_served,
    asked_for=simulator_url,
    on_receipt="the Stripe simulator at {url} (no real money moved)",
    place="the Stripe simulator at {url}",
)
SANDBOX = replace(
    BUNDLED,
    name="stripe-sandbox",
    connect=open_stripe,
    asked_for=lambda environment: "" if _sandbox_key(environment) else None,
    can_connect=lambda environment: _sandbox_key(environment) is not None,
    on_receipt="a Stripe sandbox (test funds)",
    place="a Stripe sandbox",
    remedy="Set STRIPE_SECRET_KEY to that sandbox's key, and check that Stripe can be reached.",
)
