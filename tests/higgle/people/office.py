"""A state folder with people in its purchases. Each step opens it afresh, as after a restart."""

from contextlib import nullcontext

from higgle import load_scenario
from higgle.operations import purchases
from higgle.operations.conversations import chat_links, room, turns
from higgle.store.purchases import summarise
from higgle.store.store import Store
from higgle.world.drivers import block_on
from higgle.world.parties import mandate_of
from negotiation.people import operator
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.supervisor import Say
from settlement.rails.memory import MemoryRail

SCENARIO = """
name: restock
item: Denim jeans
rounds: 6
buyer:
  name: Northgate
  quantity: 100
  target_price: 70
  reservation_price: 88.37
  hard_cap: 91.53
  approval_threshold: 12345
  negotiator: linear
suppliers:
  - {name: Alder, list_price: 100, cost: 72, negotiator: person}
  - {name: Birch, list_price: 101, cost: 86.19, negotiator: linear, situation: Overstocked}
"""


class Office:
    def __init__(self, tmp_path, monkeypatch, clock):
        self.folder, self.file = tmp_path / "state", tmp_path / "people.yaml"
        self.file.write_text(SCENARIO)
        self.skipped_seconds = 0
        self.clock = lambda: clock() + self.skipped_seconds
        rail = MemoryRail()
        monkeypatch.setattr(purchases, "purchase_rail", lambda *_: nullcontext(rail))

    def store(self):
        return Store(self.folder, self.clock)

    def start(self, file=None, **settings):
        """Start a purchase, and return each person's place in it."""
        settings = {key.replace("__", "."): str(value) for key, value in settings.items()}

        async def purchase():
            scenario = await purchases.prepare(load_scenario(file or self.file, settings), "local")
            with self.store() as store:
                result = await purchases.start(store, scenario, 0, "local", again=True)
                return [
                    one.place for one in room.rooms_of(store, store.purchase(result.purchase_id))
                ]

        return block_on(purchase())

    def say(self, place, *texts):
        for text in texts:
            with self.store() as store:
                turns.take(store, place, Say(text))
                turns.carry_on(store, place)
        return self.room(place)

    def operate(self, place, deed, *arguments):
        with self.store() as store:
            with turns.editing(store, place) as edited:
                deed(
                    ConversationTurn(edited.conversation, edited.table, self.clock()),
                    "one",
                    *arguments,
                )
            turns.carry_on(store, place)
        return self.room(place)

    def move(self, place, move, terms=None, veto=None):
        """An operator's move, confirmed."""
        with self.store() as store:
            with turns.editing(store, place) as edited:
                turn = ConversationTurn(edited.conversation, edited.table, self.clock())
                veto = veto or mandate_of(edited.purchase.scenario).veto
                plan = operator.plan(turn, "one", move, terms, veto)
                operator.move(turn, plan)
            turns.carry_on(store, place)
        return self.room(place)

    def room(self, place):
        with self.store() as store:
            return room.enter(store, place)

    def result(self, place):
        with self.store() as store:
            return summarise(store, store.purchase(place.purchase_id))

    def link(self, place, seconds=3600):
        with self.store() as store:
            return {"Authorization": f"Bearer {chat_links.issue(store, place, seconds)[0]}"}

    def state(self):
        """Every conversation's rows, and the head of the trail that all else is written to."""
        with self.store() as store:
            tables = ("conversations", "conversation_entries", "audit_head")
            return [store.database.run(f"SELECT * FROM {table}") for table in tables]
