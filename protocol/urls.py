"""The URLs of services, and which of them a party is willing to call."""

import re
from ipaddress import ip_address

from msgspec import Struct

from protocol.errors import InputError, PeerError

MAX_URL_CHARACTERS = 1000
LOOPBACK = "127.0.0.1"
LOOPBACK_NAMES = (LOOPBACK, "localhost", "[::1]")

# Far narrower than RFC 3986, so that no HTTP client can find another host in a URL than we do.
_HOST = r"(?P<host>[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
_FLAGS = re.ASCII | re.IGNORECASE
_URL = re.compile(rf"(?P<scheme>https?)://{_HOST}(?:/[\w.~%:+=,/-]*)?", _FLAGS)
# A broker, one of its units as /ORG/UNIT, or one agent as /ORG/UNIT/AGENT.
_BROKER_URL = re.compile(rf"mqtts?://{_HOST}(?:(?:/[\w.-]+){{2,3}})?", _FLAGS)
_PATTERN = re.compile(rf"(?P<subdomains>\*\.)?{_HOST}", _FLAGS)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _split(url: str) -> tuple[str, str, int] | None:
    """The scheme, host and port, or None if this is not a service's URL."""
    match = _URL.fullmatch(url) if len(url) <= MAX_URL_CHARACTERS else None
    if match is None:
        return None
    scheme = match["scheme"].lower()
    port = int(match["port"] or (443 if scheme == "https" else 80))
    return (scheme, match["host"].lower(), port) if 0 < port < 2**16 else None


def read_url(typed: str) -> str:
    """A service's base URL, with no slash at its end. Raises `ValueError`."""
    if _split(url := typed.strip()) is None:
        raise ValueError(
            f"{url[:80]!r} is not a service's URL. Write one such as http://127.0.0.1:8700 or "
            "https://sales.example.com, with no user name or query."
        )
    return url.rstrip("/")


def read_source(typed: str) -> str:
    """Where suppliers are found: a service's URL, or a broker's. Raises `ValueError`."""
    if "@" in (url := typed.strip()):
        # The URL is not quoted, as it may hold a password.
        raise ValueError(
            "a URL with a user name would be stored. Keep the login in a variable, and name that "
            "as `token_env`."
        )
    if not url.lower().startswith("mqtt"):
        return read_url(url)
    if not is_broker_url(url := url.rstrip("/")):
        raise ValueError(
            f"{url[:80]!r} is not a broker's URL. Write mqtt://HOST:PORT, or mqtts:// for TLS. "
            "For one supplier there, add /ORG/UNIT/AGENT."
        )
    base, path = split_broker_url(url)
    return "/".join([base.lower(), *path])


def is_broker_url(url: str) -> bool:
    match = _BROKER_URL.fullmatch(url) if len(url) <= MAX_URL_CHARACTERS else None
    return match is not None and 0 < int(match["port"] or 1) < 2**16


def split_broker_url(url: str) -> tuple[str, list[str]]:
    """The broker's own URL, and as many of the org, the unit and the agent as follow it."""
    scheme, _, host, *path = url.split("/")
    return f"{scheme}//{host}", path


def check_url(typed: str, where: str) -> str:
    try:
        return read_url(typed)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error


def read_host(typed: str) -> str:
    """One entry of `HostPolicy.allowed`. Raises `ValueError`."""
    match = _PATTERN.fullmatch(pattern := typed.strip().lower())
    if match is None or not 0 < int(match["port"] or 1) < 2**16:
        raise ValueError(
            f"{pattern[:80]!r} is not a host. Write sales.example.com, *.example.com or "
            "127.0.0.1:8701, with no http:// and no path."
        )
    return pattern


class HostPolicy(Struct, frozen=True):
    """Where a URL that a stranger wrote may lead. It is judged as text, before any lookup.

    An entry of `allowed` is `host` or `*.domain`, either with an optional `:port`.
    """

    allowed: tuple[str, ...]

    def check(self, url: str) -> None:
        if (parts := _split(url)) is None:
            raise PeerError("host_not_allowed", f"{url[:80]!r} is not a service's URL.")
        _, host, port = parts
        if not any(_matches(pattern, host, port) for pattern in self.allowed):
            problem = f"{host}:{port} is not an allowed host. To call it, add it to allowed_hosts."
            raise PeerError("host_not_allowed", problem)


def host_of(url: str) -> str:
    """Of a URL that `read_url` returned."""
    return _URL.fullmatch(url)["host"].lower()  # type: ignore[index]


def _matches(pattern: str, host: str, port: int) -> bool:
    match = _PATTERN.fullmatch(pattern)
    if match is None or int(match["port"] or port) != port:
        return False
    return host.endswith(f".{match['host']}") if match["subdomains"] else host == match["host"]
