"""Take what a person or an operator did, store it, and let the purchase go on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from higgle.operations import purchases
from higgle.operations.conversations.room import Room, enter
from higgle.store import conversations
from higgle.store.conversations import NO_ENTRIES, Place
from higgle.store.purchases import last_paid_terms
from higgle.store.store import Store
from higgle.world.drivers import block_on
from higgle.world.seating import person_at
from negotiation.llm import settings as llm
from negotiation.llm.client import ModelClient
from negotiation.people.seats import read_settings
from negotiation.people.supervisor import Action, Supervisor
from negotiation.reading import coded
from negotiation.reading.model import read_with_model
from negotiation.reading.reading import Context, Reading


@contextmanager
def editing(store: Store, place: Place) -> Iterator[Room]:
    """The table is read under the conversation's lock, so that two writers see one order."""
    with conversations.editing(store, place) as conversation:
        yield replace(enter(store, place, NO_ENTRIES), conversation=conversation)


def take(store: Store, place: Place, action: Action) -> bool:
    """Store what the person did, with the reply to it. True if the purchase can now `carry_on`."""
    with editing(store, place) as room:
        spec = person_at(room.purchase.scenario, place.supplier, place.side)
        settings = read_settings(spec.options if spec else {})
        read = coded.read if settings.reader is None else partial(_read_with_model, settings.reader)
        now, sources = store.clock(), settings.sources
        last_deal = partial(last_paid_terms, store, room.table.opening)
        Supervisor(room.conversation, room.table, now, sources, read, last_deal).take(action)
    return _is_engines_turn(room)


def carry_on(store: Store, place: Place) -> None:
    """Run the purchase if someone has decided, or if the agent has the floor and the turn."""
    if _is_engines_turn(enter(store, place, NO_ENTRIES)):
        block_on(purchases.resume(store, place.purchase_id))


def _read_with_model(options: Mapping[str, Any], text: str, context: Context) -> Reading:
    return block_on(read_with_model(text, context, llm.read_settings(options), ModelClient()))


def _is_engines_turn(room: Room) -> bool:
    table, conversation = room.table, room.conversation
    if table.turn is None:
        return False
    if table.turn is table.side:
        return not room.is_persons_turn
    return conversation.agent_has_floor or bool(conversation.move_for_agent(table.step))
