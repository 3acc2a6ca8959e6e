"""A supplier's own record, served as a directory of one, for buyers that have only its URL."""

import time

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from directory.content import Record, cid
from directory.errors import DirectoryError
from directory.index import Index
from directory.limits import DEFAULT_LIFETIME_SECONDS
from directory.listing import NoSuchItem
from directory.messages import RECORDS_PATH, Page
from directory.proof import MICROSECONDS, issue
from directory.server import failure_response, read_query
from directory.supplier_record import listings_of
from protocol.http.replies import json_response
from protocol.signing import Identity


def self_listing_route(record: Record, identity: Identity) -> Route:
    """A directory's search, by `item` and `currency` alone. With no item it gives the record."""
    index, record_cid = Index(listings_of(record)), cid(record)
    encoded = msgspec.Raw(msgspec.json.encode(record))

    def page() -> Page:
        now_us = int(time.time() * MICROSECONDS)
        proof = issue("directory.publish", record_cid, identity, now_us, DEFAULT_LIFETIME_SECONDS)
        entry = {"record": encoded, "proof": proof}
        return Page([msgspec.Raw(msgspec.json.encode(entry))])

    async def search(request: Request) -> Response:
        try:
            query = read_query(request)
            if query.item is not None:
                index.look_up(query.item, query.currency)
        except DirectoryError as refusal:
            return await failure_response(request, refusal)
        except NoSuchItem as miss:
            return json_response(Page.of_miss(miss))
        return json_response(page())

    return Route(RECORDS_PATH, search)
