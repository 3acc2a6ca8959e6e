"""A served supplier as an agent on a broker, if it was given one."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import msgspec
from msgspec.structs import replace
from starlette.routing import BaseRoute

from directory.content import cid
from directory.limits import DEFAULT_LIFETIME_SECONDS
from directory.proof import MICROSECONDS, issue
from directory.supplier_record import supplier_record
from higgle.services.bindings.a2a import agent_of
from higgle.services.bindings.served import Served
from higgle.world.brokers import LISTING_REQUEST
from protocol.a2cn import timestamp
from protocol.transports.a2a import rpc
from protocol.transports.a2a.parts import A2AMessage, pack
from protocol.transports.messages import Envelope
from protocol.transports.mqtt.payloads import card_fields
from protocol.transports.mqtt.topics import ORGANISATION, SUPPLIERS, Address


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    if served.broker is None:
        yield ()
        return
    from protocol.transports.mqtt.server import serve_agent

    party = served.supplier.party
    address = Address.of(ORGANISATION, SUPPLIERS, party.did)
    agent = _with_record(agent_of(served), served, f"{served.broker!r}/{address}")
    async with serve_agent(served.broker, address, party, agent):
        yield ()


def _with_record(agent: rpc.Agent, served: Served, url: str) -> rpc.Agent:
    """It also gives its signed record, to a buyer that has no directory and no HTTP."""
    listings = [replace(one, url="") for one in served.listings]
    card = card_fields(served.supplier.party, url)
    record = supplier_record(listings, card, timestamp(served.store.clock()))
    record_cid = cid(record)

    async def answer(message: A2AMessage) -> A2AMessage:
        if message.data != [{"message_type": LISTING_REQUEST}]:
            return await agent(message)
        now_us, lifetime = int(time.time() * MICROSECONDS), DEFAULT_LIFETIME_SECONDS
        proof = issue("directory.publish", record_cid, served.identity, now_us, lifetime)
        return pack(Envelope({"record": record, "proof": msgspec.to_builtins(proof)}), "ROLE_AGENT")

    return answer
