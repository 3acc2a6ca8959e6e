"""What open pages poll. Unlike a stream, it holds none of a browser's six connections."""

from starlette.responses import PlainTextResponse, Response

from higgle.web.console.visit import Visit, page


def changes(visit: Visit) -> Response:
    return PlainTextResponse(str(visit.revision))


ROUTES = [page("/changes", changes)]
