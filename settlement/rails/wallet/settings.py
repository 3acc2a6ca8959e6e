"""What the environment says of the wallet. No message repeats the key or the chain's URL."""

import re
from decimal import Decimal
from importlib.util import find_spec
from urllib.parse import urlsplit

from protocol.errors import InputError
from protocol.withheld import CHAIN_URL, WALLET_KEY
from settlement.rails.rail import Environment

CEILING = "HIGGLE_REAL_MONEY_CEILING"

_LIBRARIES = ("eth_account", "web3", "x402")
_SECP256K1_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141


def chain_url(environment: Environment) -> str | None:
    if not (url := environment.get(CHAIN_URL, "").strip()):
        return None
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not (is_sound and re.fullmatch(r"[!-~]+", url)):
        raise InputError(
            f"{CHAIN_URL} must be a chain's JSON-RPC address, which begins http:// or https://. "
            "`higgle serve chain` starts a local chain, and prints its address."
        )
    return url


def wallet_key(environment: Environment) -> bytes | None:
    if not (typed := environment.get(WALLET_KEY, "").strip()):
        return None
    match = re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{64})", typed)
    if match is None or not 0 < int(match[1], 16) < _SECP256K1_ORDER:
        raise InputError(
            f"{WALLET_KEY} is not a private key: 64 hexadecimal digits, with or without 0x, and "
            "no quotes. Export it from the wallet again, or take one from `higgle serve chain`."
        )
    return bytes.fromhex(match[1])


def ceiling_minor(environment: Environment) -> int | None:
    """The most that may ever leave the wallet. Setting it is what allows real money."""
    if not (typed := environment.get(CEILING, "").strip()):
        return None
    if not re.fullmatch(r"([0-9]{1,12}|[0-9]{1,3}(,[0-9]{3}){1,3})(\.[0-9]{1,2})?", typed):
        raise InputError(f"{CEILING} must be an amount in US dollars, such as 2500 or 99.50.")
    return int(Decimal(typed.replace(",", "")) * 100)


def check_installed() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError(
            "A wallet or a chain needs an extra. In higgle's source folder, run: "
            "pip install '.[wallet]'"
        )
