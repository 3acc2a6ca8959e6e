"""Log in to somebody else's agent in the way that its card asks."""

from base64 import b64encode
from urllib.parse import urlsplit

import httpx
from a2a.types import AgentCard, SecurityScheme
from msgspec import DecodeError, Struct, json

from protocol.errors import PeerError
from protocol.http.client import Peer
from protocol.urls import HostPolicy, is_loopback

_TOKEN_SERVER = Peer("The agent's token server", 2**16)
_SUPPORTED = ("api_key", "http_auth", "oauth2", "open_id_connect")


class Login(Struct, frozen=True):
    headers: dict[str, str] = {}
    query: dict[str, str] = {}


class _Granted(Struct):
    access_token: str


def wanted_scheme(card: AgentCard) -> tuple[SecurityScheme, list[str]] | None:
    """The first way in that takes one secret, with its scopes. None if there is an open one."""
    ways = [dict(one.schemes) for one in card.security_requirements]
    if not ways or not all(ways):
        return None
    for way in ways:
        name = next(iter(way))
        if len(way) == 1 and name in card.security_schemes:
            scheme = card.security_schemes[name]
            if _kind(scheme) in _SUPPORTED:
                return scheme, list(way[name].list)
    raise PeerError("needs_login", "Its card asks for mutual TLS, or for several logins at once.")


def describe(scheme: SecurityScheme) -> str:
    match _kind(scheme):
        case "api_key":
            return "an API key"
        case "http_auth" if scheme.http_auth_security_scheme.scheme.lower() == "basic":
            return "a login, as user:password"
        case "oauth2" if scheme.oauth2_security_scheme.flows.HasField("client_credentials"):
            return "an access token, or client_id:client_secret"
    return "a bearer token"


async def log_in(
    http: httpx.AsyncClient, card: AgentCard, secret: str, url: str, policy: HostPolicy
) -> Login:
    """What each request to `url` is to carry. No error repeats the secret."""
    wanted = wanted_scheme(card)
    if wanted is None and not secret:
        return Login()
    if not secret and wanted:
        problem = (
            f"It wants {describe(wanted[0])}. Set a variable to it, and name that as `token_env`."
        )
        raise PeerError("needs_login", problem)
    require_private(url, secret)
    # Some agents ask for a token, and do not say so on their card.
    scheme, scopes = wanted or (SecurityScheme(), [])
    key, flows = scheme.api_key_security_scheme, scheme.oauth2_security_scheme.flows
    if _kind(scheme) == "api_key":
        if key.location.lower() == "query":
            return Login(query={key.name: secret})
        in_cookie = key.location.lower() == "cookie"
        return Login({"cookie": f"{key.name}={secret}"} if in_cookie else {key.name: secret})
    if scheme.http_auth_security_scheme.scheme.lower() == "basic":
        return Login(_basic(secret))
    if flows.HasField("client_credentials") and ":" in secret:
        secret = await _token(http, flows.client_credentials.token_url, secret, scopes, policy)
    return Login({"authorization": f"Bearer {secret}"})


async def _token(
    http: httpx.AsyncClient, url: str, secret: str, scopes: list[str], policy: HostPolicy
) -> str:
    policy.check(url)
    require_private(url, secret)
    form = {"grant_type": "client_credentials"} | ({"scope": " ".join(scopes)} if scopes else {})
    reply = await _TOKEN_SERVER.fetch(http, "POST", url, _basic(secret), data=form)
    try:
        return json.decode(reply.content, type=_Granted).access_token
    except DecodeError:
        raise _TOKEN_SERVER.error(
            "needs_login", f"gave no token (HTTP {reply.status_code})."
        ) from None


def require_private(url: str, secret: str) -> None:
    """Raise unless this secret may be sent there."""
    if not (secret.isascii() and secret.isprintable()):
        raise PeerError("needs_login", "The secret in `token_env` must be one line of ASCII.")
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise PeerError("needs_login", f"No secret is sent to {url}, since that is not HTTPS.")


def _basic(secret: str) -> dict[str, str]:
    return {"authorization": f"Basic {b64encode(secret.encode()).decode()}"}


def _kind(scheme: SecurityScheme) -> str:
    return str(scheme.WhichOneof("scheme") or "").removesuffix("_security_scheme")
