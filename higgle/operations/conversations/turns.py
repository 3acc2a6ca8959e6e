"""Take what a person or an operator did, store it, and let the purchase go on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from higgle.operations import purchases
from higgle.operations.conversations.room import Room, enter
from higgle.store import conversations
from higgle.store.conversations import Place
from higgle.store.store import Store
from higgle.world.drivers import block_on
from higgle.world.parties import mandate_of
from higgle.world.seating import person_at
from negotiation.llm import settings as llm
from negotiation.llm.client import ModelClient
from negotiation.people.conversation import Conversation
from negotiation.people.operator import Veto
from negotiation.people.seats import read_settings
from negotiation.people.supervisor import Supervisor
from negotiation.people.table import Table
from negotiation.reading import coded
from negotiation.reading.model import read_with_model
from negotiation.reading.reading import Context, Reading


@contextmanager
def editing(store: Store, place: Place) -> Iterator[tuple[Conversation, Table]]:
    """The table is read under the conversation's lock, so that two writers see one order."""
    with conversations.editing(store, place) as kept:
        yield kept.conversation, enter(store, place).table


@contextmanager
def supervising(store: Store, place: Place) -> Iterator[Supervisor]:
    spec = person_at(store.order(place.purchase_id).scenario, place.supplier, place.side)
    settings = read_settings(spec.options if spec else {})
    read = coded.read if settings.reader is None else partial(_read_with_model, settings.reader)
    with editing(store, place) as (conversation, table):
        yield Supervisor(conversation, table, store.clock(), settings.sources, read)


def carry_on(store: Store, place: Place) -> None:
    """Run the purchase if someone has decided, or if the agent has the floor and the turn."""
    if _is_engines_turn(enter(store, place)):
        block_on(purchases.resume(store, place.purchase_id))


def veto_of(store: Store, place: Place) -> Veto:
    return mandate_of(store.order(place.purchase_id).scenario).veto


def _read_with_model(options: Mapping[str, Any], text: str, context: Context) -> Reading:
    return block_on(read_with_model(text, context, llm.read_settings(options), ModelClient()))


def _is_engines_turn(room: Room) -> bool:
    table, conversation = room.table, room.conversation
    if table.turn is None:
        return False
    if table.turn is table.side:
        return not room.is_persons_turn
    return conversation.control is None or bool(conversation.confirmed("operator", table.step))
