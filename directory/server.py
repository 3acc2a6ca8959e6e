"""The directory over HTTP."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from directory.errors import STATUS_OF_CODE, DirectoryError, InvalidRecord
from directory.limits import MAX_BODY_BYTES, MAX_NESTING
from directory.messages import RECORDS_PATH, Failure, Health, Query, Receipt
from directory.oasf import JSON_ERRORS, fault
from directory.openapi import describe
from directory.proof import Entry, RecordProof
from directory.store import Records
from protocol.http.limits import read_body
from protocol.http.replies import HttpError, json_response

_Body = TypeVar("_Body")


def create_app(path: Path | None = None, *, clock: Callable[[], float] = time.time) -> Starlette:
    """A directory that keeps its records in the SQLite file at `path`, or else in memory."""
    store = Records(path, clock)

    async def health(request: Request) -> Response:
        return json_response(Health("ok", store.count()))

    async def openapi(request: Request) -> Response:
        return json_response(describe())

    async def records(request: Request) -> Response:
        if request.method != "POST":
            return json_response(store.search(read_query(request)))
        entry = await _body(request, Entry)
        store.publish(entry)
        return json_response(Receipt(entry.proof.claim.cid))

    async def record(request: Request) -> Response:
        return json_response(store.get(request.path_params["cid"]))

    async def withdrawal(request: Request) -> Response:
        store.withdraw(request.path_params["cid"], await _body(request, RecordProof))
        return json_response(Receipt(request.path_params["cid"]))

    routes = [
        Route("/health", health),
        Route("/openapi.json", openapi),
        Route(RECORDS_PATH, records, methods=["GET", "POST"]),
        Route(RECORDS_PATH + "/{cid}", record),
        Route(RECORDS_PATH + "/{cid}/withdrawal", withdrawal, methods=["POST"]),
    ]
    failures = (DirectoryError, InvalidRecord, HttpError, HTTPException, Exception)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, failure_response))


def read_query(request: Request) -> Query:
    if len(request.query_params.multi_items()) != len(request.query_params):
        raise DirectoryError("bad_request", "Give each query parameter once.")
    try:
        return msgspec.convert(dict(request.query_params), Query, strict=False)
    except msgspec.ValidationError as error:
        raise DirectoryError("bad_request", f"The query is not valid: {fault(error)}.") from error


async def _body(request: Request, shape: type[_Body]) -> _Body:
    try:
        return msgspec.json.decode(await read_body(request, MAX_BODY_BYTES), type=shape)
    except RecursionError as error:
        raise InvalidRecord(f"The record is nested more than {MAX_NESTING} levels deep.") from error
    except JSON_ERRORS as error:
        raise DirectoryError("bad_request", f"The body is not valid: {fault(error)}.") from error


async def failure_response(request: Request, error: Exception) -> Response:
    match error:
        case DirectoryError():
            failure = Failure(error.code, str(error))
        case InvalidRecord():
            failure = Failure("invalid_record", str(error))
        case HttpError():
            failure = Failure("too_large" if error.status == 413 else "bad_request", str(error))
        case HTTPException():
            code = "method_not_allowed" if error.status_code == 405 else "not_found"
            failure = Failure(code, "There is no such route. /openapi.json lists them.")
        case _:
            failure = Failure("internal_error", "The directory failed. Its log has the cause.")
    return json_response(failure, STATUS_OF_CODE[failure.code], getattr(error, "headers", None))
