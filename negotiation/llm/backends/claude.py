"""Claude, through the anthropic SDK."""

from typing import Any, cast

import anthropic
import httpx2
from anthropic.types import Message, OutputConfigParam

from negotiation.llm.backends.attempts import Attempts, stopped
from negotiation.llm.call import ModelFailure, Reply, Request, Tokens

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
        async def send(http: httpx2.AsyncClient) -> Reply:
            # The SDK's own timeout is for each attempt. It is set so as never to come first.
            client = anthropic.AsyncAnthropic(
                api_key=self._key,
                base_url=self._address,
                http_client=http,
                timeout=2 * timeout_seconds,
            )
            output = {"type": "json_schema", "schema": _without_bounds(request.schema)}
            # One fresh message a turn: the service can refuse a history that has been edited.
            message = await client.messages.create(
                model=request.model,
                max_tokens=request.max_tokens,
                system=[
                    {"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}
                ],
                messages=[{"role": "user", "content": request.prompt}],
                output_config=cast(OutputConfigParam, {"effort": request.effort, "format": output}),
            )
            return _read(message)

        attempts = Attempts(self._key, "ANTHROPIC_API_KEY")
        return await attempts.run(send, timeout_seconds, anthropic.APIError)


def _without_bounds(schema: dict[str, Any]) -> dict[str, Any]:
    """Claude does not enforce a length. The prompt asks for it, and the reply is checked here."""
    properties = {
        name: {key: value for key, value in field.items() if key != "maxLength"}
        for name, field in schema["properties"].items()
    }
    return schema | {"properties": properties}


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
    return Reply(text, tokens, failure, stopped(failure, message.stop_reason))
