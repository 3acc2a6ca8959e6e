"""A supplier's REST routes in memory, and a buyer that writes its own requests to them."""

import json
from functools import partial
from uuid import uuid4

import httpx
from joserfc import jwt
from starlette.routing import Router

from higgle.world.hosting import read_session
from protocol import a2cn, handshake
from protocol.notary import SigningNotary
from protocol.rulebook import BUYER, SUPPLIER
from protocol.session import Session
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.messages import Responder
from protocol.transports.rest.server import rest_routes
from tests.world import ITEM

URL = "http://127.0.0.1"
IDENTITY = Identity.derive(b"", "buyer")
ENQUIRY = Enquiry("e1", Party("Corner Shop", IDENTITY.did), (Line(ITEM, 100),), "USD", 6)
INIT = handshake.write_enquiry(ENQUIRY)


def transport_to(world, tap):
    """Each call is a restart: only the journal is shared."""
    party, find = tap.supplier.party, partial(read_session, tap.supplier)
    routes = rest_routes(Responder(tap, party.did), find, party, URL, lambda: world.now)
    return httpx.ASGITransport(Router(routes))


def fault(response):
    error = response.json()["error"]
    return response.status_code, error["code"], error["detail"]


class Initiator:
    def __init__(self, world, tap):
        self.world, self.tap = world, tap
        self.http = httpx.AsyncClient(transport=transport_to(world, tap), base_url=URL)
        self.session = None
        self.responses = []

    @property
    def id(self):
        return self.session.opening.session_id

    def token(self, session, identity=IDENTITY, header=None, **changes):
        now = self.world.now
        claims = {"iss": identity.did, "aud": self.tap.supplier.party.did, "jti": str(uuid4())}
        if session is None:
            claims |= {"iat": now, "exp": now + 300, "purpose": "a2cn_session_init"}
        else:
            claims |= {"iat": now, "exp": now + 60, "session_id": session}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        header = header or {"alg": "ES256", "kid": identity.key_id}
        return jwt.encode(header, claims, identity.key, [header["alg"]])

    async def call(self, session_id, path="", body=None, token=None, **headers):
        token = token or self.token(session_id)
        sent = {"authorization": f"Bearer {token}", "content-type": "application/a2cn+json"}
        if isinstance(body, dict):
            sent["idempotency-key"], body = body["message_id"], json.dumps(body)
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        url = f"/sessions/{session_id}{path}" if session_id else "/sessions"
        method = "GET" if body is None else "POST"
        self.responses.append(await self.http.request(method, url, content=body, headers=sent))
        return self.responses[-1]

    async def open(self):
        response = await self.call(None, body=INIT)
        self.session = Session(handshake.read_opening(response.json(), ENQUIRY), BUYER)
        return response

    def compose(self, move, price=None):
        terms = price and self.session.opening.list_terms.at_price(price)
        return self.sign(self.session.compose(move, terms, self.world.now))

    def sign(self, act):
        return SigningNotary(IDENTITY).sign(self.session, act)

    async def post(self, act, **changes):
        return await self.call(self.id, "/messages", act.proof.message | changes)

    async def play(self, move, price=None):
        """Make a move, and take the supplier's reply if there is one."""
        act = self.compose(move, price)
        response = await self.post(act)
        self.session.apply(act)
        page = await self.call(self.id, f"/messages?after_sequence={act.sequence}")
        for message in page.json()["messages"]:
            self.session.apply(a2cn.read_act(message, SUPPLIER))
        return response
