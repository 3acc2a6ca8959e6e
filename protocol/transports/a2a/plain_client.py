"""Say something to any A2A agent, and get its words back, however it chooses to send them."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import httpx
from a2a.client import Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.types import (
    AgentCard,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)
from a2a.utils.errors import A2AError
from msgspec.structs import replace

from protocol.errors import PeerError
from protocol.http.client import UNCOMPRESSED, Peer, http_client, retry
from protocol.talk import Answer, Thread
from protocol.text import clean
from protocol.transports.a2a.logins import log_in
from protocol.transports.a2a.peer_card import BINDINGS, fetch_card, usable_interface
from protocol.transports.a2a.words import unpacked, words_of
from protocol.urls import HostPolicy

RETRY_PAUSES_SECONDS = (0.2, 0.8)

# For one reply, with all the events of its stream.
_MAX_REPLY_BYTES = 2**20
_PASSING = ("unreachable", "rate_limited")
_POLL_SECONDS = (0.05, 2.0)
_AT_WORK = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_REFUSED = (TaskState.TASK_STATE_REJECTED, TaskState.TASK_STATE_CANCELED)


class PlainAgent:
    """`url` is the agent's, or its card's. `secret` is for logging in, and may be empty."""

    def __init__(self, url: str, secret: str, policy: HostPolicy, timeout_seconds: float) -> None:
        self._url = url
        self._secret = secret
        self._policy = policy
        self._timeout_seconds = timeout_seconds
        self._peer = Peer("It", _MAX_REPLY_BYTES, if_slow="Raise `timeout_seconds` to wait longer.")
        self._card: AgentCard | None = None
        self._secrets = {secret, secret.partition(":")[2]} - {""}

    async def reach(self) -> None:
        async def read_its_card() -> None:
            self._card = None
            async with self._peer.deadline(self._timeout_seconds), self._client():
                pass

        await retry(read_its_card, _PASSING, RETRY_PAUSES_SECONDS)

    async def say(self, text: str, thread: Thread, message_id: str, once: bool = False) -> Answer:
        """A repeat has the same `message_id`, for an agent that looks at it."""
        message = Message(
            message_id=message_id,
            role=Role.ROLE_USER,
            context_id=thread.context_id,
            task_id=thread.task_id,
            parts=[Part(text=text)],
        )
        pauses = () if once else RETRY_PAUSES_SECONDS
        return await retry(partial(self._try, message), _PASSING, pauses)

    async def _try(self, message: Message) -> Answer:
        try:
            async with self._peer.deadline(self._timeout_seconds), self._client() as client:
                return await self._exchange(client, message)
        except PeerError:
            raise
        except Exception as error:
            raise self._explain(error) from None

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Client]:
        """Its own connection, so that its secret can reach no other agent."""
        async with http_client(self._timeout_seconds) as http:
            self._card = card = self._card or await fetch_card(http, self._url, self._secret)
            interface = usable_interface(card, self._policy)
            login = await log_in(http, card, self._secret, interface.url, self._policy)
            self._secrets.update([one.split()[-1] for one in login.headers.values()])
            http.headers.update(UNCOMPRESSED | login.headers)
            http.params, http.event_hooks["response"] = (
                httpx.QueryParams(login.query),
                [self._screen],
            )
            config = ClientConfig(httpx_client=http, supported_protocol_bindings=BINDINGS)
            chosen = AgentCard(supported_interfaces=[interface], capabilities=card.capabilities)
            yield ClientFactory(config).create(chosen)

    async def _screen(self, response: httpx.Response) -> None:
        if (status := response.status_code) in (401, 403):
            advice = "Check the secret in" if self._secret else "Name its secret's variable as"
            raise self._peer.error("needs_login", f"refused to let us in. {advice} `token_env`.")
        if status == 429:
            raise self._peer.error("rate_limited", "takes no more requests for now.")
        if status in (502, 503, 504):
            raise self._peer.error("unreachable", f"is down (HTTP {status}).")
        self._peer.screen(response)

    async def _exchange(self, client: Client, message: Message) -> Answer:
        context, reply = ClientCallContext(timeout=self._timeout_seconds), _Reply(message)
        async for event in client.send_message(
            SendMessageRequest(message=message), context=context
        ):
            # An agent may keep the stream open while it waits for our next message.
            if reply.take(event):
                break
        pause, longest = _POLL_SECONDS
        while reply.state in _AT_WORK:
            await asyncio.sleep(pause)
            pause = min(2 * pause, longest)
            task = await client.get_task(GetTaskRequest(id=reply.task_id), context=context)
            reply.take(StreamResponse(task=task))
        answer = self._without_secrets(reply.answer())
        if reply.state == TaskState.TASK_STATE_AUTH_REQUIRED:
            raise self._peer.error(
                "needs_login", f"asks for a further login. {_quoted(answer.text)}"
            )
        if reply.state == TaskState.TASK_STATE_FAILED:
            raise self._peer.error("task_failed", f"failed at its task. {_quoted(answer.text)}")
        return answer

    def _without_secrets(self, answer: Answer) -> Answer:
        """An agent may quote the key that it turns down, and its words are stored and shown."""
        text = answer.text
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "[secret]", text)
        return replace(answer, text=text)

    def _explain(self, error: Exception) -> PeerError:
        """The SDK wraps what httpx raises, and lets many kinds through if a reply is not A2A.

        Their words may hold our URL, and so a key in its query.
        """
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, PeerError):
                return cause
            if isinstance(cause, httpx.RequestError):
                return self._peer.explain(cause)
            if isinstance(cause, httpx.HTTPStatusError):
                return self._peer.error("malformed", f"answered HTTP {cause.response.status_code}.")
            cause = cause.__cause__
        if isinstance(error, A2AError) and not type(error).__name__.startswith("A2AClient"):
            return self._peer.error("refused", f"answered with {type(error).__name__}.")
        return self._peer.error("malformed", "sent a reply that is not A2A.")


class _Reply:
    """What one message has brought so far. A task that goes on also holds its earlier turns."""

    def __init__(self, sent: Message) -> None:
        self.context_id, self.task_id = sent.context_id, sent.task_id
        self.state: int = TaskState.TASK_STATE_UNSPECIFIED
        self._sent = sent
        self._said = ""
        self._artifacts: dict[str, str] = {}

    def take(self, event: StreamResponse) -> bool:
        """Whether that ends the agent's turn."""
        update = getattr(event, event.WhichOneof("payload") or "message")
        self.context_id = update.context_id or self.context_id
        if event.HasField("artifact_update"):
            id = update.artifact.artifact_id
            earlier = self._artifacts.get(id, "") if update.append else ""
            self._artifacts[id] = earlier + words_of(update.artifact.parts, "")
            return False
        if not (event.HasField("task") or event.HasField("status_update")):
            self._said, self.state = words_of(update.parts), TaskState.TASK_STATE_COMPLETED
            return True
        self.state, is_task = update.status.state, event.HasField("task")
        self.task_id = update.id if is_task else update.task_id
        # Words of progress are no answer.
        self._said = "" if self.state in _AT_WORK else words_of(update.status.message.parts)
        if is_task:
            self._take_task(update)
        # A stream may begin with the task as our message found it.
        return self.state not in _AT_WORK and not is_task

    def answer(self) -> Answer:
        goes_on = self.state == TaskState.TASK_STATE_INPUT_REQUIRED
        made = list(self._artifacts.values())
        text = (
            self._said if goes_on and self._said else " ".join(dict.fromkeys([*made, self._said]))
        )
        thread = Thread(self.context_id, self.task_id if goes_on else "")
        return Answer(unpacked(text).strip(), thread, self.state in _REFUSED)

    def _take_task(self, task: Task) -> None:
        is_ongoing = bool(self._sent.task_id)
        made = task.artifacts[-1:] if is_ongoing else task.artifacts
        if not (is_ongoing and (self._said or self.state in _AT_WORK)):
            self._artifacts = {one.artifact_id: words_of(one.parts, "") for one in made}
        last = task.history[-1:]
        if not (self._said or self._artifacts) and last and last[0].role == Role.ROLE_AGENT:
            self._said = "" if self.state in _AT_WORK else words_of(last[0].parts)


def _quoted(text: str) -> str:
    return f"It said: {clean(text, 200)!r}" if text else ""
