"""Any server with OpenAI's chat completions, such as its own, llama.cpp, Ollama or vLLM."""

import re
from typing import Any

import httpx2
import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion

from negotiation.llm.backends.attempts import Attempts, stopped
from negotiation.llm.backends.quirks import Quirk, Quirks, prompt_for, without_bounds
from negotiation.llm.call import DEFAULT_EFFORT, ModelFailure, Reply, Request, Tokens

_BY_FINISH_REASON = {
    "length": ModelFailure.CUT_OFF,
    "content_filter": ModelFailure.REFUSAL,
    "refusal": ModelFailure.REFUSAL,
    # vLLM and some proxies report their own faults with a status of 200.
    "abort": ModelFailure.SERVER_ERROR,
    "error": ModelFailure.SERVER_ERROR,
}
# OpenAI's reasoning models: GPT-5 and later, and the o-series, with or without a proxy's prefix.
_REASONING = re.compile(r"(.*/)?(gpt-[5-9]|o[1-9])([-.].*)?", re.IGNORECASE)
# The SDK insists on a key, and would take the environment's if it were given none.
_NO_KEY = "none"


class Compatible:
    def __init__(self, key: str | None, address: str) -> None:
        self._key = key
        self._address = address

    async def complete(self, request: Request, timeout_seconds: float) -> Reply:
        async def send(http: httpx2.AsyncClient, quirks: Quirks) -> Reply:
            client = openai.AsyncOpenAI(
                api_key=self._key or _NO_KEY,
                base_url=self._address,
                http_client=http,
                timeout=2 * timeout_seconds,
            )
            if self._key is None:
                http.event_hooks["request"].append(_strip_identity)
            completion = await client.chat.completions.create(
                model=request.model,
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": prompt_for(request, quirks)},
                ],
                **_parameters(request, quirks),
            )
            return _read(completion)

        variables = "OPENAI_API_KEY, and OPENAI_BASE_URL to this server"
        attempts = Attempts(request, self._address, self._key, variables)
        return await attempts.run(send, timeout_seconds, openai.APIError)


def _parameters(request: Request, quirks: Quirks) -> dict[str, Any]:
    """A model that we do not know is sent `max_tokens` first.

    One that wants `max_completion_tokens` says so, whereas Ollama ignores that name in silence and
    would write without limit. OpenAI refuses the two together.
    """
    reasons = bool(_REASONING.fullmatch(request.model)) != (Quirk.LIMIT_NAME in quirks)
    # Some reasoning models take a temperature, but only while they are not asked to reason.
    may_ask = reasons and Quirk.EFFORT not in quirks and request.temperature is None
    schema = without_bounds(request.schema) if Quirk.BOUNDS in quirks else request.schema
    form = {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": schema},
    }
    parameters = {
        "max_completion_tokens" if reasons else "max_tokens": request.max_tokens,
        "reasoning_effort": request.effort or (DEFAULT_EFFORT if may_ask else None),
        "temperature": request.temperature,
        "seed": None if Quirk.SEED in quirks else request.seed,
        "response_format": None if Quirk.FORMAT in quirks else form,
    }
    return {name: value for name, value in parameters.items() if value is not None}


async def _strip_identity(request: httpx2.Request) -> None:
    """The SDK adds headers from the environment, which were meant for the user's own server."""
    for name in set(request.headers) - {"host", "accept", "content-type", "content-length"}:
        del request.headers[name]


def _read(completion: ChatCompletion) -> Reply:
    choice = completion.choices[0]
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    failure = _BY_FINISH_REASON.get(reason)
    text = str(choice.message.content or choice.message.refusal or "")
    tokens = _tokens(completion.usage) if completion.usage else Tokens()
    return Reply(text, tokens, failure, stopped(failure, reason))


def _tokens(usage: CompletionUsage) -> Tokens:
    prompt, details = int(usage.prompt_tokens or 0), usage.prompt_tokens_details
    read, written = (
        int(getattr(details, name, 0) or 0) for name in ("cached_tokens", "cache_write_tokens")
    )
    # OpenAI counts reasoning in the completion. Some others count it only in the total.
    output = max(int(usage.completion_tokens or 0), int(usage.total_tokens or 0) - prompt)
    return Tokens(max(prompt - read - written, 0), output, read, written)
