"""The one place where parties are wired to a clock, journals, stock, a ledger and models."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.purchase import Buyer
from directory.index import Index
from higgle.world import parties
from higgle.world.drivers import Network
from higgle.world.live_catalogue import LiveCatalogue
from higgle.world.models import HOSTILE
from negotiation.journal import Event, Journal, MemoryJournal
from negotiation.llm.client import ModelClient
from negotiation.registry import Factory
from negotiation.seat import Runtime
from negotiation.text import guards
from negotiation.text.guards import FREE_SPEECH, Guards
from negotiation.text.voices import Persona, voice_for
from protocol.notary import Notary, TrustingNotary
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.seeds import derive_seed
from protocol.terms import Opening
from scenarios import schema
from settlement.ledger import Ledger, MemoryLedger
from supplier_agents.authority.authority import Authority, MeteredInventory
from supplier_agents.inventory import Inventory, MemoryInventory
from supplier_agents.policy import Product
from supplier_agents.sale import Shop
from supplier_agents.supplier import Supplier

_ALL_GUARDS = Guards()
_OUTSIDERS_GUARDS = guards.without(["sanitizer"])


class World:
    """Parties, and all that they keep from one purchase to the next.

    This one is in memory and signs nothing, and by default its clock stands still. One that is kept
    elsewhere overrides `notary`, `journal_of` and `stock_of`, and offers no `free_speech`.
    """

    # Nobody records a delivery here, so terms that count from one would never fall due.
    pays_at_once = True

    def __init__(
        self,
        model_client: ModelClient | None = None,
        *,
        clock: Callable[[], int] = int,
        ledger: Ledger | None = None,
        guards: Guards = _ALL_GUARDS,
        writes_text: bool = True,
        free_speech: bool = False,
    ) -> None:
        self.clock = clock
        self.secret = ""
        self.journal = MemoryJournal()
        self.ledger = ledger or MemoryLedger()
        self.directory = Index()
        self.suppliers: dict[str, Supplier] = {}
        if free_speech:
            writes_text, guards = True, FREE_SPEECH
        self._speech = (writes_text, guards, model_client, free_speech)

    def notary(self, side: Side, name: str) -> Notary:
        return TrustingNotary(f"{side} {name}")

    def journal_of(self, did: str) -> Journal:
        return self.journal

    def stock_of(self, did: str) -> Inventory:
        return MemoryInventory()

    def runtime(self, side: Side, name: str, persona: Persona) -> Runtime:
        notary = self.notary(side, name)
        return Runtime(notary, self.journal_of(notary.did), self.clock, *self._speech, persona)

    def buyer(self, brief: Brief, mandate: Mandate) -> Buyer:
        runtime = self.runtime(BUYER, brief.buyer, brief.persona)
        kept = (self.ledger, self.suppliers_journal, self.secret, self.pays_at_once)
        return Buyer(brief, mandate, runtime, *kept)

    def supplier(
        self,
        name: str,
        products: Iterable[Product],
        make_negotiator: Factory,
        *,
        payee: str = "",
        stock: Inventory | None = None,
        authority: Authority | None = None,
        is_outsider: bool = False,
        persona: Persona | None = None,
        **shop: Any,
    ) -> Supplier:
        """Wired, but not listed. No sanitizer of ours would have seen an outsider's words."""
        runtime = self.runtime(SUPPLIER, name, persona or Persona(voice_for(name)))
        stock = stock or self.stock_of(runtime.notary.did)
        if is_outsider:
            runtime = replace(runtime, guards=_OUTSIDERS_GUARDS)
        if authority is not None:
            shop |= {"permit": authority.permit, "recall": authority.recall}
            stock, products = MeteredInventory(stock, authority), map(authority.narrow, products)
        return Supplier(name, products, Shop(make_negotiator, stock, runtime, **shop), payee)

    def add_supplier(
        self, name: str, products: Iterable[Product], make_negotiator: Factory, **wiring: Any
    ) -> Supplier:
        """Wire it as `supplier` does, and enter it in the directory."""
        supplier = self.supplier(name, products, make_negotiator, **wiring)
        self.suppliers[supplier.party.did] = supplier
        for listing in parties.listings_of(supplier):
            self.directory.add(listing)
        return supplier

    def add_from_file(
        self,
        spec: schema.SupplierSpec,
        currency: str,
        seed: int,
        make_negotiator: Factory,
        authority: Authority | None = None,
        secret: str = "",
        stock: Inventory | None = None,
    ) -> Supplier:
        """A supplier as a scenario or its own file has it, with its costs drawn from the seed."""
        return self.add_supplier(
            spec.name,
            [parties.product_of(spec, listing, currency, seed) for listing in spec.listings],
            make_negotiator,
            payee=spec.stripe_account or "",
            stock=stock,
            authority=authority,
            is_outsider=spec.negotiator.kind == HOSTILE,
            persona=parties.persona_of(spec),
            seed=derive_seed(seed, "supplier", spec.name),
            secret=secret,
            situation=spec.situation,
            catalogue=LiveCatalogue(spec.catalogue) if spec.catalogue else None,
        )

    def network(self) -> Network:
        """Suppliers are found in the directory, and called directly."""
        return Network(
            lambda need: self.directory.look_up(need.items[0], need.currency, need.items[1:]),
            lambda listing: self.suppliers[listing.did],
        )

    def suppliers_journal(self, opening: Opening) -> Sequence[Event]:
        """The supplier's own side of a session. It is empty for one that somebody else runs."""
        return self.journal_of(opening.supplier.did).read(opening.session_id)
