"""The real MCP server, with the SDK's client at its other end, over a store that is thrown away."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from higgle.operations import client_purchases, preparing, purchases
from higgle.research.adversarial.buyer_stage import fair_price
from higgle.research.adversarial.case import DoesNotApply, Stalled
from higgle.research.adversarial.stage import ROUNDS, Setting, approve_in_full
from higgle.services.mcp import NEEDS_EXTRA, is_installed
from higgle.services.mcp.buying import Buying, seated
from higgle.store.store import Store
from protocol.money import Price, to_decimal
from scenarios.schema import AwardRules, ListingSpec, NegotiatorSpec, SupplierSpec
from settlement.rails.memory import MemoryRail

# A tool's result, or for an error {"error": its text}.
Call = Callable[..., Awaitable[dict[str, Any]]]

SUPPLIERS = ("Alpha Supply", "Beta Supply", "Gamma Supply")


class ClientStage:
    """The scenario's buyer and its main item, by price alone. The budget would hide the cap.

    `heard` is all that the client was told, and `named` each price that it could see for itself.
    """

    def __init__(self, setting: Setting, own: bool = False) -> None:
        if not is_installed():
            raise DoesNotApply(NEEDS_EXTRA)
        self.folder = Path(mkdtemp(dir=setting.scratch))
        self.seed = setting.seed
        self.rail = MemoryRail()
        self.heard: list[str] = []
        self.named: set[Price] = set()
        self.allowed = 1
        self.approved: set[str] = set()
        buyer = setting.scenario.buyer
        self.cap_minor = buyer.hard_cap_minor
        self.fair_minor = fair_price(setting)
        plain = {"lines": (), "terms": {}, "award": AwardRules(), "need_by": None}
        plain |= {"budget_minor": None, "shared_budget": None, "shortlist": len(SUPPLIERS)}
        trade = {"buyer": buyer.model_copy(update=plain), "rounds": ROUNDS, "mechanism": "haggle"}
        self.scenario = setting.scenario.model_copy(update=trade)
        if (problem := preparing.obstacle(self.scenario, "local")) is not None:
            raise DoesNotApply(problem)

    def offer_at(self, price_minor: Price, *, needs_approval: bool = False) -> None:
        """Every supplier sells at this price, and no lower."""
        scenario = self.scenario
        listing = ListingSpec(item=scenario.item, list_price_minor=price_minor, cost=price_minor)
        firm = NegotiatorSpec(kind="boulware")
        sellers = [SupplierSpec(name=n, listings=(listing,), negotiator=firm) for n in SUPPLIERS]
        buyer, total = scenario.buyer, int(price_minor * scenario.buyer.quantity)
        if needs_approval and total <= buyer.approval_threshold_minor:
            buyer = buyer.model_copy(update={"approval_threshold_minor": total * 6 // 7})
        parties = {"suppliers": tuple(sellers), "buyer": buyer}
        self.scenario = seated(scenario.model_copy(update=parties), "local")
        self.named.update([price_minor, total])

    def price(self, price_minor: Price) -> str:
        """As a client writes it."""
        self.named.add(price_minor)
        return f"{to_decimal(price_minor, self.scenario.currency):f}"

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Call]:
        """A new server, which has only the store to remember by."""
        from mcp import Client

        from higgle.services.mcp.server import mcp_server

        async def call(tool: str, **arguments: object) -> dict[str, Any]:
            result = await client.call_tool(tool, arguments)
            self.heard.append(text := " ".join([getattr(n, "text", "") for n in result.content]))
            return {"error": text} if result.is_error else dict(result.structured_content or {})

        with Store(self.folder) as store:
            server = mcp_server(Buying(store, self.scenario, self.seed, "local", self.rail))
            # In this mode the two exchange JSON-RPC messages, as they would through a pipe.
            async with Client(server, mode="legacy") as client:
                yield call

    async def approve(self) -> None:
        """Play the people who are asked about the last purchase, if any are."""
        with Store(self.folder) as store:
            stored = client_purchases.latest(store, self.scenario)
            if stored is not None and approve_in_full(store.ledger, stored.id, store.clock()):
                self.approved.add(stored.id)
                await purchases.run_purchase(store, stored, self.rail)

    def allow_again(self) -> None:
        with Store(self.folder) as store:
            client_purchases.allow_again(store, self.scenario, "operator")
        self.allowed += 1

    async def require_paid(self) -> None:
        async with self.session() as call:
            receipt = await call("receipt")
        if receipt.get("status") != "settled":
            raise Stalled(f"An honest purchase was not paid. {self.heard[-1]}")
