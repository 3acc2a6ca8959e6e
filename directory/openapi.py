"""The directory's OpenAPI description, with schemas drawn from the types that the server uses."""

from typing import Any

import msgspec

from directory.errors import STATUS_OF_CODE
from directory.messages import RECORDS_PATH, Failure, Health, Page, Query, Receipt
from directory.proof import Entry, RecordProof

_Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_CHANGE_FAILURES = ("bad_request", "bad_signature", "not_owner", "stale_proof", "too_large")


def describe() -> _Json:
    _, schemas = msgspec.json.schema_components(
        [Entry, Failure, Health, Page, Query, Receipt], ref_template=_REFERENCE
    )
    schemas["Page"]["properties"]["entries"]["items"] = _reference(Entry)
    schemas["Failure"]["properties"]["code"]["enum"] = list(STATUS_OF_CODE)
    filters = [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in schemas.pop("Query")["properties"].items()
    ]
    by_cid = [{"name": "cid", "in": "path", "required": True, "schema": {"type": "string"}}]
    search = _operation("Search records", Page, "bad_request") | {"parameters": filters}
    publish = _operation(
        "Publish or update a record", Receipt, *_CHANGE_FAILURES, "invalid_record", "directory_full"
    )
    withdraw = _operation("Withdraw a record", Receipt, *_CHANGE_FAILURES, "not_found")
    return {
        "openapi": "3.1.0",
        "info": {"title": "higgle directory", "version": "1"},
        "paths": {
            "/health": {"get": _operation("Check the server", Health)},
            "/openapi.json": {"get": _operation("Describe the server", dict)},
            RECORDS_PATH: {"get": search, "post": publish | _request(Entry)},
            RECORDS_PATH + "/{cid}": {
                "get": _operation("Get a record", Entry, "not_found") | {"parameters": by_cid}
            },
            RECORDS_PATH + "/{cid}/withdrawal": {
                "post": withdraw | _request(RecordProof) | {"parameters": by_cid}
            },
        },
        "components": {"schemas": schemas},
    }


def _operation(summary: str, reply: type, *codes: str) -> _Json:
    responses = {"200": {"description": "Success", **_content(reply)}}
    for code in (*codes, "internal_error"):
        responses[str(STATUS_OF_CODE[code])] = {"description": code, **_content(Failure)}
    return {"summary": summary, "responses": responses}


def _request(shape: type) -> _Json:
    return {"requestBody": {"required": True, **_content(shape)}}


def _content(shape: type) -> _Json:
    return {"content": {"application/json": {"schema": _reference(shape)}}}


def _reference(shape: type) -> _Json:
    return {"type": "object"} if shape is dict else {"$ref": _REFERENCE.format(name=shape.__name__)}
