"""JSON replies and refusals."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from protocol.errors import PeerError


def json_response(
    value: object,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    media_type: str = "application/json",
) -> Response:
    return Response(msgspec.json.encode(value), status, headers, media_type)


class HttpError(PeerError):
    """A request that is turned down. Unlike most, its message is meant for whoever sent it.

    An app whose errors have a published shape of their own puts the three fields in that shape.
    """

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.status = status

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        error = {"code": self.code, "message": str(self)}
        return json_response({"error": error}, self.status, headers)
