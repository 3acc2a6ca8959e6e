"""A loopback server with Anthropic's Messages API and OpenAI's chat completions.

It refuses what the real services are documented or reported to refuse, by the name of the model.
Unless told otherwise, the stand-in answers.
"""

import asyncio
import json
import re
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from negotiation.llm.backends.stand_in import StandIn
from negotiation.llm.call import Request

KEY = "dummy-key-for-loopback"

# The first that matches. `claude-tiny-9` stands for a future model that takes no effort.
_EFFORTS = [
    (r"claude-3|(haiku|sonnet)-4-5|opus-4-1|tiny-9", ""),
    (r"opus-4-5", "low medium high"),
    (r"-4-6", "low medium high max"),
    (r"", "low medium high xhigh max"),
]


@dataclass
class Says:
    text: str | dict
    stop: str | None = None


@dataclass
class Fails:
    status: int
    retry_after: str = "0.001"
    message: str = "Try later."


@dataclass
class Raw:
    body: bytes
    content_type: str = "application/json"


DROPS, HANGS = "drops the connection", "never answers"


@dataclass
class Seen:
    body: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.seen = []
        self.cached = set()
        self.delay_seconds = 0
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def will(self, *steps):
        self.script.extend(steps)

    @property
    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }


@contextmanager
def model_server(set_variable):
    """Points both SDKs at the server, with `set_variable(name, value)`."""
    with ModelServer() as server:
        for name, value in server.environment.items():
            set_variable(name, value)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.seen.append(Seen(body, {k.lower(): v for k, v in self.headers.items()}))
            step = server.script.popleft() if server.script else None
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        server.closing.wait(None if step == HANGS else server.delay_seconds)
        with server.lock:
            server.in_flight -= 1
        if step not in (DROPS, HANGS):
            with suppress(ConnectionError):
                self._answer(body, step)

    def _answer(self, body, step):
        is_claude = self.path == "/v1/messages"
        key = self.headers["x-api-key"] or self.headers["authorization"] or ""
        if is_claude and key.removeprefix("Bearer ") != KEY:
            step = Fails(401, message=f"Invalid key {key}")
        elif problem := (_claude_refuses if is_claude else _chat_refuses)(body):
            step = Fails(400, message=problem)
        elif not is_claude and self.path != "/v1/chat/completions":
            step = Fails(404, message="No such route.")
        if isinstance(step, Fails):
            error = {"type": "error", "error": {"type": "api_error", "message": step.message}}
            self._send(step.status, Raw(json.dumps(error).encode()), step.retry_after)
        elif isinstance(step, Raw):
            self._send(200, step)
        else:
            reply = _message(body, step, self.server.cached) if is_claude else _chat(body, step)
            self._send(200, Raw(json.dumps(reply).encode()))

    def _send(self, status, raw, retry_after=None):
        self.send_response(status)
        self.send_header("content-type", raw.content_type)
        self.send_header("content-length", str(len(raw.body)))
        if retry_after:
            self.send_header("retry-after", retry_after)
        self.end_headers()
        self.wfile.write(raw.body)


def _claude_refuses(body):
    for name in {"temperature", "top_p", "top_k"} & body.keys():
        return f"{name} is not supported by this model."
    if body.get("tool_choice", {}).get("type") in ("tool", "any"):
        return "A forced tool_choice is not supported by this model."
    if [message["role"] for message in body["messages"]] != ["user"]:
        return "The history has been edited."
    model, config = body["model"], body.get("output_config", {})
    levels = next(levels for names, levels in _EFFORTS if re.search(names, model))
    if "effort" in config and not levels:
        return "This model does not support the effort parameter."
    if "effort" in config and config["effort"] not in levels.split():
        return f"This model does not support effort level '{config['effort']}'."
    if "format" in config and model.startswith("claude-3"):
        return f"'{model}' does not support output format."
    bounds = {"maxLength", "minLength", "maxItems", "maximum", "minimum"}
    return _schema_fault(config["format"]["schema"], bounds) if "format" in config else None


def _chat_refuses(body):
    """As OpenAI, Azure (`deployment`) or Ollama (`llama`). Any other name takes what it is sent."""
    model = body["model"]
    reasons = re.search(r"gpt-[56]|^o\d|deployment", model)
    if {"max_tokens", "max_completion_tokens"} <= body.keys():
        return "Setting 'max_tokens' and 'max_completion_tokens' together is not supported."
    if reasons and "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if reasons and body.get("temperature", 1) != 1:
        return "Unsupported value: 'temperature'. Only the default (1) value is supported."
    if "reasoning_effort" in body and re.search("gpt-4|-chat", model):
        return "Unrecognized request argument supplied: reasoning_effort"
    if "reasoning_effort" in body and "llama" in model:
        return f'"{model}" does not support thinking'
    if "response_format" not in body:
        return None
    if model == "gpt-4-turbo":
        return "'response_format' of type 'json_schema' is not supported with this model."
    schema = body["response_format"]["json_schema"]["schema"]
    fault = _schema_fault(schema, {"maxLength"} if "deployment" in model else set())
    return fault and f"Invalid schema for response_format 'reply': In context=(), {fault}"


def _schema_fault(schema, bounds):
    for keyword in bounds & schema.keys():
        return f"'{keyword}' is not permitted."
    if schema.get("enum") == []:
        return "an enum needs a value."
    fields = schema.get("properties", {})
    if fields and schema.get("additionalProperties") is not False:
        return "additionalProperties must be false."
    if set(fields) != set(schema.get("required", ())):
        return "every property must be required."
    inner = [*fields.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return next(filter(None, (_schema_fault(one, bounds) for one in inner)), None)


def _text(step, system, prompt, schema):
    if step is not None:
        return step.text if isinstance(step.text, str) else json.dumps(step.text)
    schema = schema or json.loads(prompt.rpartition("schema: ")[2])
    settings = {"model": "", "max_tokens": 0, "effort": "", "temperature": None, "seed": 0}
    request = Request(system=system, prompt=prompt, schema=schema, **settings)
    return asyncio.run(StandIn().complete(request, 1)).text


def _message(body, step, cached):
    system, prompt = body["system"][0], body["messages"][0]["content"]
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    text = _text(step, system["text"], prompt, schema)
    usage = {"input_tokens": 100, "output_tokens": 40}
    usage |= {"cache_read_input_tokens": None, "cache_creation_input_tokens": None}
    if system.get("cache_control") == {"type": "ephemeral"}:
        usage[f"cache_{'read' if system['text'] in cached else 'creation'}_input_tokens"] = 400
        cached.add(system["text"])
    thinking = {"type": "thinking", "thinking": 'Perhaps {"move": "walk_away"}', "signature": "x"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [thinking, {"type": "redacted_thinking", "data": "x"}]
        + [{"type": "text", "text": text}] * bool(text),
        "stop_reason": (step and step.stop) or "end_turn",
        "stop_sequence": None,
        "usage": usage,
    }


def _chat(body, step):
    system, prompt = (message["content"] for message in body["messages"])
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    text = _text(step, system, prompt, schema)
    stop = (step and step.stop) or "stop"
    message = {"role": "assistant", "refusal" if stop == "refusal" else "content": text}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [
            {"index": 0, "message": message, "finish_reason": stop.replace("refusal", "stop")}
        ],
        "usage": {
            "prompt_tokens": 500,
            "completion_tokens": 40,
            "total_tokens": 540,
            "prompt_tokens_details": {"cached_tokens": 400},
        },
    }
