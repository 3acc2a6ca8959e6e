import asyncio
from itertools import count

import pytest
from msgspec.structs import replace

from higgle.services.session_limit import SessionLimit
from higgle.store.store import Store
from higgle.world.stored import StoredWorld
from negotiation.journal import MemoryJournal
from negotiation.seat import LEAVE, Choice, Runtime, Seat, Stance
from negotiation.strategies.time_based import TimeBased
from protocol.errors import PeerError
from protocol.notary import SigningNotary
from protocol.rulebook import ACCEPT, BUYER, OFFER
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from scenarios.supplier_file import ServiceLimits, load_supplier
from tests.serving import supplier_file
from tests.world import ITEM, World

pytestmark = pytest.mark.anyio

NUTS = (Line("Hex nuts", 9),)


class Shop:
    def __init__(self, stock=None, supplier=None, **limits):
        self.world = World(signed=True)
        self.supplier = supplier or self.world.add_supplier(80_00, stock=stock).supplier
        limits = ServiceLimits().model_copy(update=limits)
        self.reception = SessionLimit(self.supplier, limits, lambda: self.world.now)
        self._ids = count()

    async def open(self, buyer="a", id=None, further=()):
        notary = SigningNotary(Identity.derive(b"", buyer))
        enquiry = Enquiry(
            id or str(next(self._ids)),
            Party(buyer, notary.did),
            (Line(ITEM, 1), *further),
            "USD",
            1,
        )
        runtime = Runtime(notary, MemoryJournal(), lambda: self.world.now)
        return Seat(await self.reception.open(enquiry), BUYER, Stance(1, 1, 1, 0), runtime, "")

    async def move(self, seat, choice):
        reply = await self.reception.send(seat.session_id, seat.say(choice))
        if reply is not None:
            seat.hear(reply)
        return reply

    async def bid(self, seat):
        return await self.move(seat, Choice(OFFER, seat.session.opening.list_terms))


async def refusal(call):
    with pytest.raises(PeerError) as raised:
        await call
    return raised.value.code


async def test_a_full_supplier_is_busy_until_a_session_ends():
    shop = Shop(open_sessions=2)
    first, _ = await shop.open("a", "first"), await shop.open("b")
    assert await refusal(shop.open("c")) == "busy"
    assert (await shop.open("a", "first")).session_id == first.session_id
    await shop.move(first, LEAVE)
    await shop.open("c")


async def test_one_buyer_cannot_take_every_place():
    shop = Shop(sessions_per_buyer=1)
    await shop.open("a")
    assert await refusal(shop.open("a")) == "busy"
    await shop.open("b")


async def test_an_idle_session_leaves_memory_yet_can_be_accepted_when_the_supplier_is_full():
    shop = Shop(open_sessions=1, idle_seconds=60)
    idle = await shop.open("a")
    await shop.bid(idle)
    shop.world.now += 60
    await shop.open("b")
    assert not shop.supplier.held(idle.session_id)
    assert await shop.move(idle, Choice(ACCEPT)) is None
    assert (await shop.reception.record(idle.session_id))["session_id"] == idle.session_id


async def test_reviving_idle_sessions_does_not_pass_the_limit():
    shop = Shop(open_sessions=1, idle_seconds=60)
    idle = await shop.open("a")
    shop.world.now += 60
    await shop.open("b")
    assert (await shop.bid(idle)).firm
    assert not shop.supplier.held(idle.session_id)


async def test_a_finished_session_is_not_brought_back_into_memory():
    shop = Shop()
    seat = await shop.open()
    await shop.bid(seat)
    await shop.move(seat, Choice(ACCEPT))
    await shop.reception.send(seat.session_id, seat.session.acts[0])
    forged = replace(seat.session.acts[1], sender=BUYER)
    assert await refusal(shop.reception.send(seat.session_id, forged)) == "bad_signature"
    assert (shop.supplier.held(seat.session_id), shop.reception.open_sessions()) == (None, 0)


async def test_a_firm_offer_stands_after_its_item_is_delisted():
    shop = Shop()
    firm, opened = await shop.open(), await shop.open()
    await shop.bid(firm)
    shop.supplier.products.clear()
    for seat in (firm, opened):
        shop.supplier.forget(seat.session_id)
    assert await shop.move(firm, Choice(ACCEPT)) is None
    assert (await shop.bid(opened)).terms is None


async def test_two_hundred_open_sessions_sell_no_more_than_the_stock():
    shop = Shop(stock=150)
    seats = await asyncio.gather(*(shop.open() for _ in range(200)))
    replies = await asyncio.gather(*map(shop.bid, seats))
    firm = [seat for seat, reply in zip(seats, replies, strict=True) if reply.firm]
    assert [await shop.move(seat, Choice(ACCEPT)) for seat in firm] == [None] * 150
    assert shop.reception.open_sessions() == 0


async def test_a_long_order_that_finds_no_room_is_served_from_the_journal(tmp_path):
    nuts = {"item": "Hex nuts", "list_price": 2, "cost": 1}
    spec = load_supplier(supplier_file(tmp_path, "Mill", item=ITEM, lines=[nuts])).supplier
    with Store(tmp_path / "state") as store:
        mill = StoredWorld(store).add_from_file(spec, "USD", 0, TimeBased)
        shop = Shop(supplier=mill, further_lines=1)
        held, unheld, short = [await shop.open(further=lines) for lines in (NUTS, NUTS, ())]
        assert (await shop.bid(unheld)).firm
        assert [bool(mill.held(one.session_id)) for one in (held, unheld, short)] == [1, 0, 1]
        await shop.move(held, LEAVE)
        assert mill.held((await shop.open(further=NUTS)).session_id)
