"""What the simulator answers, errors included."""

from typing import Any

from msgspec import Struct

Json = dict[str, Any]


class ApiReply(Struct, frozen=True):
    status: int
    body: Json
    headers: dict[str, str] = {}


class TurnedDown(Exception):
    """A request that was turned down before it changed anything. It is never replayed."""

    def __init__(self, message: str, status: int = 400, **fields: str) -> None:
        super().__init__(message)
        error = {"type": "invalid_request_error", "message": message, **fields}
        self.reply = ApiReply(status, {"error": error})


def server_error(message: str) -> ApiReply:
    body = {"error": {"type": "api_error", "message": message}}
    return ApiReply(500, body, {"Stripe-Should-Retry": "false"})
