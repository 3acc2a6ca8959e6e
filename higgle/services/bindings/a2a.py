"""A served supplier as an A2A agent."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from starlette.routing import BaseRoute

from higgle.services.bindings.served import Served
from higgle.store.plain_conversations import StoredPlainConversations
from higgle.world.hosting import read_session
from protocol.transports.a2a import rpc
from protocol.transports.a2a.server import agent_routes, sales_agent
from supplier_agents.plain_text.interpreter import Interpreter
from supplier_agents.plain_text.stand_in import StandIn
from supplier_agents.plain_text.turn import Storefront
from supplier_agents.policy import Policy, Product


def agent_of(served: Served) -> rpc.Agent:
    """What answers the supplier's A2A messages, signed or in words. Each binding may have one."""
    items = [one.item for one in served.listings]
    talk = _interpreter(served).talk if served.file.plain_text and items else None
    return sales_agent(served.responder, served.supplier.party, items, talk)


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    yield agent_routes(agent_of(served), served.supplier.party, served.url)


def _interpreter(served: Served) -> Interpreter:
    store, supplier, file = served.store, served.supplier, served.file
    places = {one.item: _places(one) for one in supplier.products.values() if not one.goes_to("")}
    front = Storefront(
        served.listings, places, file.how_to_pay, store.orders.get, served.order_book.note_contact
    )
    find = partial(read_session, supplier)
    return Interpreter(
        front,
        StoredPlainConversations(store.database, file.limits.conversations),
        store.database.secret(),
        lambda identity: StandIn(identity, served.responder, find, store.clock),
    )


def _places(product: Product) -> list[str]:
    policy = product.policy or Policy()
    named = [policy.destinations, *(way.destinations for way in policy.shipping.values())]
    return [place for places in named for place in places if product.goes_to(place)]
