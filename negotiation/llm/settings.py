"""The options of a `{kind: llm}` negotiator."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from negotiation.llm.call import Request
from negotiation.llm.token_prices import FREE, STAND_IN, ListPrice, Price, list_price
from protocol.errors import InputError

KIND = "llm"
DEFAULT_MODEL = "claude-haiku-5-5"

_WORDS = ("backend", "freedom", "writer", "effort")
_OPENAI_HOST = "api.openai.com"
_BEFORE_EFFORT = re.compile(
    r"claude-(3-.*|(haiku|sonnet)-4-5|(sonnet|opus)-4(-[01])?)(-\d{8}|-latest)?"
)


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`docs/models.md` describes each option."""

    model: Annotated[str, Meta(pattern=r"^[!-~]+$", max_length=200)] = DEFAULT_MODEL
    backend: Literal["anthropic", "openai"] | None = None
    base_url: str | None = None
    freedom: Literal["price", "menu", "words"] = "price"
    strategy: str | None = None
    writer: Literal["model", "template"] = "model"
    advice: bool = False
    shortlists: bool = False
    chooses: bool = False
    prompts: str | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=100_000)] = 2048
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60
    concurrency: Annotated[int, Meta(ge=1, le=1000)] = 8
    price: Price | None = None

    @property
    def served_by(self) -> str:
        if self.model == STAND_IN and self.base_url is None:
            return STAND_IN
        is_claude = self.model.startswith("claude") and self.base_url is None
        return self.backend or ("anthropic" if is_claude else "openai")

    @property
    def picks(self) -> list[str]:
        """The negotiator's methods, beside `decide`, in which the model is asked."""
        return ["shortlist"] * self.shortlists + ["choose"] * self.chooses

    @property
    def known_price(self) -> Price | ListPrice | None:
        """A list price holds only at its vendor, since any server can give a model any name."""
        if self.price is not None:
            return self.price
        if self.served_by == STAND_IN:
            return FREE
        address = self.base_url or os.environ.get("OPENAI_BASE_URL", "").strip()
        is_openai = is_http_address(address) and urlsplit(address).hostname == _OPENAI_HOST
        is_vendor = self.served_by == "anthropic" or is_openai
        return list_price(self.served_by, self.model) if is_vendor else None

    def request(self, seed: int, system: str, prompt: str, schema: dict[str, Any]) -> Request:
        model = (self.model, self.max_tokens, self.effort, self.temperature)
        return Request(*model, seed, system, prompt, schema)


def read_settings(options: Mapping[str, Any]) -> ModelSettings:
    typed = {_respell(key): value for key, value in options.items() if value is not None}
    typed |= {key: _respell(typed[key]) for key in _WORDS if isinstance(typed.get(key), str)}
    for key in typed.keys() - set(ModelSettings.__struct_fields__):
        raise InputError(_unknown(key))
    try:
        settings = msgspec.convert(typed, ModelSettings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"Check the options of the llm negotiator: {_explain(error)}") from error
    if (problem := _contradiction(settings)) is not None:
        raise InputError(problem)
    return settings


def predates_effort(model: str) -> bool:
    """Whether it is one of the Claude models that refuse `effort` at every level."""
    return bool(_BEFORE_EFFORT.fullmatch(model))


def is_http_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and "@" not in parts.netloc


def _respell(word: str) -> str:
    return "_".join(word.lower().replace("-", " ").split())


def _unknown(key: str) -> str:
    if "key" in key:
        return "A key does not belong in a scenario. Set ANTHROPIC_API_KEY or OPENAI_API_KEY."
    known = ModelSettings.__struct_fields__
    near = "".join(f" Did you mean {match}?" for match in get_close_matches(key, known, 1))
    return f"The llm negotiator has no option {key!r}.{near} It has {', '.join(known)}."


def _explain(error: msgspec.ValidationError) -> str:
    choices = {
        "backend": "anthropic or openai",
        "freedom": "price, menu or words",
        "writer": "model or template",
        "effort": "none, minimal, low, medium, high, xhigh or max",
        "price": "{input: 2, output: 10}, in dollars per million tokens",
        "model": f"a name with no spaces, such as {DEFAULT_MODEL}",
    }
    fix = "".join(f" Use {words}." for key, words in choices.items() if f"$.{key}" in str(error))
    return f"{error}.{fix}"


def _contradiction(settings: ModelSettings) -> str | None:
    if settings.base_url is not None and not is_http_address(settings.base_url):
        return "Write base_url as in http://127.0.0.1:8080/v1, with no password in it."
    if settings.served_by == "anthropic" and settings.base_url is not None:
        return "base_url is for OpenAI-compatible servers. For Claude, set ANTHROPIC_BASE_URL."
    if settings.served_by == "anthropic" and settings.temperature is not None:
        return "Current Claude models take no temperature. Remove it."
    if settings.served_by == "anthropic" and settings.effort and predates_effort(settings.model):
        return f"{settings.model} takes no effort. Remove it, or choose a newer model."
    if settings.served_by == "anthropic" and settings.effort in ("none", "minimal"):
        return "Claude's least effort is low. Use that, or remove effort."
    if settings.strategy is not None and settings.freedom != "words":
        return "A strategy picks the moves only with `freedom: words`. Add that, or remove it."
    if settings.freedom == "words" and settings.writer == "template":
        return "With `freedom: words` and `writer: template`, the model would have nothing to do."
    return None
