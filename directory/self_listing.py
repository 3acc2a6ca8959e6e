"""A supplier's own record, served as a directory of one, for buyers that have only its URL."""

import time

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from directory import limits
from directory.content import Record, cid
from directory.errors import DirectoryError
from directory.index import Index
from directory.listing import NoSuchItem
from directory.messages import RECORDS_PATH, Page
from directory.proof import MICROSECONDS, Claim, prove
from directory.record import listings_of
from directory.server import failure_response, read_query
from protocol.http.replies import json_response
from protocol.signing import Identity


def self_listing_route(record: Record, identity: Identity) -> Route:
    """A directory's search, by `item` and `currency` alone. With no item it gives the record."""
    index, record_cid = Index(listings_of(record)), cid(record)
    encoded = msgspec.Raw(msgspec.json.encode(record))

    def page() -> Page:
        now_us = int(time.time() * MICROSECONDS)
        until_us = now_us + limits.DEFAULT_LIFETIME_SECONDS * MICROSECONDS
        claim = Claim("directory.publish", record_cid, identity.did, now_us, until_us)
        entry = {"record": encoded, "proof": prove(claim, identity)}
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
