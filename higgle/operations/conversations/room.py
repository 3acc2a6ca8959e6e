"""A stored conversation together with its negotiation, and the ways to find one."""

from collections.abc import Iterator
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from higgle.operations.conversations import endings
from higgle.store import conversations
from higgle.store.conversations import Place
from higgle.store.log import PurchaseLog, SessionLog
from higgle.store.purchases import read_log
from higgle.store.store import Store, StoredPurchase
from higgle.world.seating import has_people, person_at
from negotiation.people.board import Board
from negotiation.people.conversation import Conversation
from negotiation.people.entries import HandedOff, Noticed
from negotiation.people.table import Table, TableStage
from negotiation.view import Offer
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY, Side


class Room(Struct, frozen=True):
    """`ending` is the reason that the person is given, once it has ended without a deal."""

    place: Place
    purchase: StoredPurchase
    table: Table
    conversation: Conversation
    ending: str = ""

    @property
    def is_persons_turn(self) -> bool:
        return self.conversation.awaits_person(self.table)

    @property
    def needs_operator(self) -> bool:
        return isinstance(self.conversation.control, HandedOff)

    @property
    def board(self) -> Board | None:
        table, stake = self.table, self.conversation.stake
        if stake is None:
            return None
        listed = [table.opening.list_terms] if table.side is SUPPLIER else []
        ours, theirs = table.terms_of(table.agents_side), listed + table.terms_of(table.side)
        urgent, mood = self.conversation.urgent, self.conversation.mood
        return Board(table.agents_side, table.opening.rounds, stake, ours, theirs, urgent, mood)

    @property
    def constraints(self) -> list[str]:
        noticed = self.conversation.all(Noticed)
        return list(dict.fromkeys(text for one in noticed for text in one.constraints))


def enter(store: Store, place: Place, start: int = 0) -> Room:
    """The conversation's entries are read from number `start` on."""
    purchase = store.purchase(place.purchase_id)
    log = read_log(store, purchase, both_sides=False)
    session = next(one for one in log.sessions.values() if one.supplier == place.supplier)
    return _room(store, purchase, log, session, place.side, start)


def find(store: Store, id: str, start: int = 0) -> Room:
    if (place := conversations.find(store, id)) is not None:
        return enter(store, place, start)
    # Nothing is written for a conversation until something happens in it.
    for room in current(store):
        if room.place.id == id:
            return room
    raise InputError(f"There is no conversation {id!r:.60}. See `higgle conversations list`.")


def current(store: Store) -> list[Room]:
    """Those of unfinished purchases, oldest first, and any other that an operator still owes."""
    rooms = [room for id in store.unfinished() for room in rooms_of(store, store.purchase(id))]
    listed = {room.place for room in rooms}
    return rooms + [enter(store, p) for p in conversations.handed_off(store) if p not in listed]


def latest(store: Store) -> Room | None:
    """The one in which something last happened, open or not."""
    place = conversations.last_written(store)
    return enter(store, place) if place else None


def rooms_of(store: Store, purchase: StoredPurchase) -> Iterator[Room]:
    if not has_people(purchase.scenario):
        return
    log = read_log(store, purchase, both_sides=False)
    for session, side in product(log.sessions.values(), Side):
        if person_at(purchase.scenario, session.supplier, side) is not None:
            yield _room(store, purchase, log, session, side)


def _room(
    store: Store,
    purchase: StoredPurchase,
    log: PurchaseLog,
    session: SessionLog,
    side: Side,
    start: int = 0,
) -> Room:
    place = Place(purchase.id, session.supplier, side)
    table = _table_of(log, session, side)
    conversation = conversations.read(store, place, start)
    refusal = endings.refused_approval(store, purchase.id) if table.stage == "agreed" else ""
    if table.stage != "ended" and not refusal:
        return Room(place, purchase, table, conversation)
    ending = endings.reason(store, table, conversation, session, refusal)
    return Room(place, purchase, replace(table, stage="ended"), conversation, ending)


def _table_of(log: PurchaseLog, session: SessionLog, side: Side) -> Table:
    """Of the buyer's private journal, only this session's signed acts and its stage come out."""
    opening, offers = session.opening, []
    for move, terms in session.offers():
        act, price = move.act, round(terms.unit_price_minor)
        party = (opening.buyer if act.sender is BUYER else opening.supplier).name
        offers.append(Offer(party, move.round, act.move, price, terms, act.firm, act.text))
    return Table(opening, side, tuple(offers), _stage_of(log, session))


_STAGES: dict[str, TableStage] = {"settled": "paid", "ordered": "ordered", "no_deal": "ended"}


def _stage_of(log: PurchaseLog, session: SessionLog) -> TableStage:
    if session.ends or any(move.act.move is WALK_AWAY for move in session.moves):
        return "ended"
    if not session.is_bound:
        return "agreed" if session.agreed else "bargaining"
    if not log.has_stopped:
        return "ordered"
    return _STAGES.get(log.finished.outcome, "stalled")
