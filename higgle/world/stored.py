"""A world in a state folder, where parties sign what they say and a restart loses nothing."""

from collections.abc import Callable

from higgle.store.inventory import StoredInventory
from higgle.store.journal import StoredJournal
from higgle.store.store import Store
from higgle.world.mandates import stored_authority
from higgle.world.world import World
from negotiation.journal import Event, Journal
from negotiation.llm.client import ModelClient
from negotiation.registry import Factory
from protocol.notary import Notary, SigningNotary
from protocol.rulebook import SUPPLIER, Side
from protocol.signing import hash_bytes
from scenarios import schema
from supplier_agents.inventory import Inventory
from supplier_agents.supplier import Supplier

Watcher = Callable[[Event], None]


class StoredWorld(World):
    """`watchers` are shown, by DID, each event that a party has stored."""

    pays_at_once = False

    def __init__(self, store: Store, model_client: ModelClient | None = None) -> None:
        super().__init__(model_client, clock=store.clock, ledger=store.ledger)
        self.store = store
        self.secret = hash_bytes(b"enquiries " + store.database.secret())
        self.watchers: dict[str, Watcher | None] = {}

    def notary(self, side: Side, name: str) -> Notary:
        return SigningNotary(self.store.identity(side, name))

    def journal_of(self, did: str) -> Journal:
        return StoredJournal(self.store.database, did, self.watchers.get(did))

    def stock_of(self, did: str) -> Inventory:
        return StoredInventory(self.store.database, did)

    def add_with_authority(
        self,
        spec: schema.SupplierSpec,
        currency: str,
        seed: int,
        make_negotiator: Factory,
        secret: str = "",
        stock: Inventory | None = None,
    ) -> Supplier:
        """Its mandates and its queue are the store's. One with a `secret` is served to others."""
        did = self.store.identity(SUPPLIER, spec.name).did
        authority = stored_authority(self.store, spec, currency, did, served=bool(secret))
        supplier = self.add_from_file(
            spec, currency, seed, make_negotiator, authority, secret, stock
        )
        if spec.negotiator.kind == "desk":
            from higgle.world.desk.negotiator import quote_stands

            supplier.shop.stands = lambda session: quote_stands(self.store, spec.name, session)
        return supplier
