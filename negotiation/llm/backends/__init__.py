"""Who answers a request. A vendor's SDK is imported only when its back end is opened."""

import os
from typing import NamedTuple, Protocol

from negotiation.llm.call import Reply, Request
from negotiation.llm.settings import ModelSettings, is_http_address
from negotiation.llm.token_prices import STAND_IN
from protocol.errors import InputError


class Backend(Protocol):
    async def complete(self, request: Request, timeout_seconds: float) -> Reply:
        """One reply within the time, retries included. A failure is a reply, and is not raised."""


class ModelServer(NamedTuple):
    """Where a model is served, and the option or variable that says so. None is the vendor's."""

    setting: str
    url: str | None


def address_of(settings: ModelSettings) -> ModelServer:
    if settings.base_url is not None or settings.served_by == STAND_IN:
        return ModelServer("base_url", settings.base_url)
    variable = "ANTHROPIC_BASE_URL" if settings.served_by == "anthropic" else "OPENAI_BASE_URL"
    return ModelServer(variable, _address(variable))


def open_backend(settings: ModelSettings) -> Backend:
    """Raises `InputError`, which says what to set or install."""
    if settings.served_by == STAND_IN:
        from negotiation.llm.backends.stand_in import StandIn

        return StandIn()
    return _claude(settings) if settings.served_by == "anthropic" else _compatible(settings)


def _claude(settings: ModelSettings) -> Backend:
    key, address = _key("ANTHROPIC_API_KEY"), address_of(settings).url
    if key is None:
        raise InputError(
            f"{settings.model} needs a key: set ANTHROPIC_API_KEY. "
            f"To try higgle without one, use the model {STAND_IN}."
        )
    from negotiation.llm.backends.claude import Claude

    return Claude(key, address)


def _compatible(settings: ModelSettings) -> Backend:
    address = address_of(settings).url
    if address is None:
        raise InputError(
            f"Say which server has the model {settings.model}: set OPENAI_BASE_URL, as in "
            "https://api.openai.com/v1 or http://127.0.0.1:8080/v1, or give its negotiator a "
            "base_url."
        )
    try:
        from negotiation.llm.backends.compatible import Compatible
    except ModuleNotFoundError as error:
        problem = f"The model {settings.model} needs an extra: pip install 'higgle[openai]'."
        raise InputError(problem) from error
    # A scenario may be a stranger's, so the key goes only to the address that was set beside it.
    own = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") == address.rstrip("/")
    return Compatible(_key("OPENAI_API_KEY") if own else None, address)


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} has characters that no key has. Paste it again.")
    return key or None


def _address(variable: str) -> str | None:
    address = os.environ.get(variable, "").strip()
    if address and not is_http_address(address):
        raise InputError(f"{variable} must begin http:// or https://, and hold no password.")
    return address or None
