"""Claude, through the anthropic SDK."""

from typing import Any, cast

import anthropic
import httpx2
from anthropic.types import Message, OutputConfigParam

from negotiation.llm.backends.attempts import Attempts, stopped
from negotiation.llm.backends.quirks import Quirk, Quirks, prompt_for, without_bounds
from negotiation.llm.call import DEFAULT_EFFORT, ModelFailure, Reply, Request, Tokens
from negotiation.llm.settings import predates_effort
from protocol.text import clean

_BY_STOP_REASON: dict[str | None, ModelFailure | None] = {
    "end_turn": None,
    "stop_sequence": None,
    "max_tokens": ModelFailure.CUT_OFF,
    "refusal": ModelFailure.REFUSAL,
    "model_context_window_exceeded": ModelFailure.CONTEXT_EXCEEDED,
    "schema_enforcement_failed": ModelFailure.INVALID_MOVE,
    # No tool is offered, so a stop to use one is not an answer.
    "tool_use": ModelFailure.INVALID_MOVE,
}


class Claude:
    def __init__(self, key: str, address: str | None) -> None:
        self._key = key
        self._address = address or "https://api.anthropic.com"

    async def complete(self, request: Request, timeout_seconds: float) -> Reply:
        async def send(http: httpx2.AsyncClient, quirks: Quirks) -> Reply:
            # The SDK's own timeout is for each attempt. It is set so as never to come first.
            client = anthropic.AsyncAnthropic(
                api_key=self._key,
                base_url=self._address,
                http_client=http,
                timeout=2 * timeout_seconds,
            )
            # One fresh message a turn: the service can refuse a history that has been edited.
            message = await client.messages.create(
                model=request.model,
                max_tokens=request.max_tokens,
                system=[
                    {"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}
                ],
                messages=[{"role": "user", "content": prompt_for(request, quirks)}],
                output_config=_output_config(request, quirks) or anthropic.omit,
            )
            return _read(message)

        attempts = Attempts(request, self._address, self._key, "ANTHROPIC_API_KEY")
        return await attempts.run(send, timeout_seconds, anthropic.APIError)


def _output_config(request: Request, quirks: Quirks) -> OutputConfigParam:
    config: dict[str, Any] = {}
    is_plain = predates_effort(request.model) or quirks & {Quirk.EFFORT, Quirk.FORMAT}
    if request.effort or not is_plain:
        config["effort"] = request.effort or DEFAULT_EFFORT
    if Quirk.FORMAT not in quirks:
        config["format"] = {"type": "json_schema", "schema": without_bounds(request.schema)}
    return cast(OutputConfigParam, config)


def _read(message: Message) -> Reply:
    usage = message.usage
    tokens = Tokens(
        int(usage.input_tokens),
        int(usage.output_tokens),
        int(usage.cache_read_input_tokens or 0),
        int(usage.cache_creation_input_tokens or 0),
    )
    text = "".join(block.text for block in message.content if block.type == "text")
    failure = _BY_STOP_REASON.get(message.stop_reason, ModelFailure.CUT_OFF)
    # llama.cpp and others speak this protocol too, and answer whatever name they are given.
    other = "" if "claude" in (message.model or "claude").lower() else clean(message.model, 200)
    return Reply(text, tokens, failure, stopped(failure, message.stop_reason), other)
