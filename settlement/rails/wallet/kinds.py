"""The wallet's rows in the table of rails, one for each Stripe that it can tell."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.withheld import CHAIN_URL, WALLET_KEY
from settlement.rails import stripe_kinds
from settlement.rails.rail import (
    Environment,
    PaymentRequest,
    Rail,
    RailError,
    RailKind,
    Transfer,
    TransferReceipt,
)
from settlement.rails.stripe_kinds import is_live, secret_key, simulator_url
from settlement.rails.wallet import settings
from settlement.rails.wallet.settings import CEILING

_NAMES = {
    "bundled": "wallet-simulator",
    "served": "wallet-simulator",
    "sandbox": "wallet-sandbox",
    "live": "wallet-live",
}
_NO_KEY = (
    f"{CHAIN_URL} is set, and {WALLET_KEY} is not. Set the wallet's key to pay from it, "
    f"or unset {CHAIN_URL} to pay without a wallet."
)
# Not a variable's name, so only `_recall` can set it.
_ADDRESS = "the wallet=that the purchase began with"


def check_can_pay(environment: Environment) -> None:
    """A chain with no key is right for a supplier or an auditor, and wrong for a new purchase."""
    if settings.chain_url(environment) and not settings.wallet_key(environment):
        raise InputError(_NO_KEY)


def _stripe_asked_for(environment: Environment) -> str | None:
    """Which Stripe the wallet is to tell, or None if no wallet is asked for."""
    url, key = settings.chain_url(environment), settings.wallet_key(environment)
    if key and not url:
        raise InputError(
            f"{WALLET_KEY} is set, and {CHAIN_URL} is not. Set that to pay from the wallet, or "
            "unset the key to pay without one."
        )
    if url is None:
        return None
    if key:
        settings.check_installed()
    stripe_key, served = secret_key(environment), simulator_url(environment)
    ceiling_minor = settings.ceiling_minor(environment)
    if not is_live(stripe_key):
        # With no key, a simulator of one's own has nothing to show of a wallet.
        return "served" if served else "sandbox" if stripe_key else "bundled" if key else None
    if served:
        raise InputError(
            "STRIPE_SECRET_KEY is a live key, and HIGGLE_STRIPE_URL names a simulator. Unset one."
        )
    if ceiling_minor is None:
        raise InputError(
            f"STRIPE_SECRET_KEY is a live key, so real money would move. To allow that, set "
            f"{CEILING} to the most, in US dollars, that may ever leave the wallet."
        )
    return "live"


def _asked_for(stripe: str, environment: Environment) -> str | None:
    if _stripe_asked_for(environment) != stripe:
        return None
    return simulator_url(environment) or ""


def _can_connect(stripe: str, environment: Environment) -> bool:
    if settings.chain_url(environment) is None:
        return False
    key = secret_key(environment)
    return stripe in ("bundled", "served") or (bool(key) and is_live(key) == (stripe == "live"))


def _recall(environment: Environment, account: str) -> Environment:
    """With the address, a purchase can be read and refunded where there is no key."""
    return {**environment, _ADDRESS: account.partition(" ")[0]}


@asynccontextmanager
async def _connect(
    stripe: str, state_dir: Path, environment: Environment, url: str
) -> AsyncIterator[Rail]:
    from protocol.http.client import http_client

    chain_url, key = settings.chain_url(environment) or "", settings.wallet_key(environment)
    address = environment.get(_ADDRESS)
    if key or address or stripe == "bundled":
        settings.check_installed()
    async with AsyncExitStack() as stack:
        if stripe == "bundled":
            opening = stripe_kinds.open_bundled(state_dir, environment, url, chain_url)
        elif stripe == "served":
            opening = stripe_kinds.open_served(state_dir, environment, url)
        else:
            opening = stripe_kinds.open_stripe(state_dir, environment, url)
        plain = await stack.enter_async_context(opening)
        if not (key or address):
            yield _WithoutWallet(plain, _NAMES[stripe])
            return
        from settlement.rails.wallet.node import Node
        from settlement.rails.wallet.rail import WalletRail
        from settlement.rails.wallet.wallet import address_of

        yield WalletRail(
            _NAMES[stripe],
            plain,
            Node(await stack.enter_async_context(http_client()), chain_url),
            address or address_of(key or b""),
            key,
            settings.ceiling_minor(environment),
            is_bundled=stripe == "bundled",
        )


class _WithoutWallet:
    """What a supplier has: it reads and refunds through Stripe, and pays nothing."""

    def __init__(self, stripe: Rail, name: str) -> None:
        self.name = name
        self.min_transfer_minor = stripe.min_transfer_minor
        self.max_transfer_minor = stripe.max_transfer_minor
        self._stripe = stripe

    async def refund(self, transfer: Transfer, reference: str, total_minor: int) -> TransferReceipt:
        return await self._stripe.refund(transfer, reference, total_minor)

    async def look_up(self, reference: str, payee: str) -> TransferReceipt | None:
        return await self._stripe.look_up(reference, payee)

    async def requests(
        self, since: int, payees: Collection[str] | None = None
    ) -> list[PaymentRequest]:
        return await self._stripe.requests(since, payees)

    async def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise RailError(_NO_KEY)

    account = open = fund = void = _refuse


def _kind(stripe: str, told: str, money: str, also_set: str = "") -> RailKind:
    return replace(
        stripe_kinds.BUNDLED,
        name=_NAMES[stripe],
        connect=partial(_connect, stripe),
        asked_for=partial(_asked_for, stripe),
        can_connect=partial(_can_connect, stripe),
        recall=_recall,
        must_answer=True,
        on_receipt=f"a wallet and {told} ({money})",
        place=f"a wallet and {told}",
        remedy=f"Set {CHAIN_URL}{also_set} and {WALLET_KEY} as they were then.",
    )


_TEST_MONEY = "test USDC moved on a chain"
BUNDLED = _kind("bundled", "the bundled Stripe simulator", _TEST_MONEY)
SERVED = _kind("served", "the Stripe simulator at {url}", _TEST_MONEY)
SANDBOX = _kind("sandbox", "a Stripe sandbox", _TEST_MONEY, ", STRIPE_SECRET_KEY")
LIVE = _kind("live", "Stripe", "real money", f", STRIPE_SECRET_KEY, {CEILING}")
