"""Any server with OpenAI's chat completions, such as llama.cpp, Ollama or vLLM."""

import httpx2
import openai
from openai.types.chat import ChatCompletion

from negotiation.llm.backends.attempts import Attempts, stopped
from negotiation.llm.call import ModelFailure, Reply, Request, Tokens

_BY_FINISH_REASON = {"length": ModelFailure.CUT_OFF, "content_filter": ModelFailure.REFUSAL}
# The SDK insists on a key, and would take the environment's if it were given none.
_NO_KEY = "none"


class Compatible:
    def __init__(self, key: str | None, address: str) -> None:
        self._key = key
        self._address = address

    async def complete(self, request: Request, timeout_seconds: float) -> Reply:
        async def send(http: httpx2.AsyncClient) -> Reply:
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
                max_tokens=request.max_tokens,
                seed=request.seed,
                temperature=openai.omit if request.temperature is None else request.temperature,
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.prompt},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
                },
            )
            return _read(completion)

        attempts = Attempts(self._key, "OPENAI_API_KEY, and OPENAI_BASE_URL to this server")
        return await attempts.run(send, timeout_seconds, openai.APIError)


async def _strip_identity(request: httpx2.Request) -> None:
    """The SDK adds headers from the environment, which were meant for the user's own server."""
    for name in set(request.headers) - {"host", "accept", "content-type", "content-length"}:
        del request.headers[name]


def _read(completion: ChatCompletion) -> Reply:
    choice, usage, tokens = completion.choices[0], completion.usage, Tokens()
    if usage is not None:
        details = usage.prompt_tokens_details
        cached = int(details.cached_tokens or 0) if details else 0
        tokens = Tokens(int(usage.prompt_tokens) - cached, int(usage.completion_tokens), cached)
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    failure = ModelFailure.REFUSAL if reason == "refusal" else _BY_FINISH_REASON.get(reason)
    text = str(choice.message.content or choice.message.refusal or "")
    return Reply(text, tokens, failure, stopped(failure, reason))
