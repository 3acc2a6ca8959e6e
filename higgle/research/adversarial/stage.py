"""What every play has: keys, a clock that it can move, and a queue with a person behind it."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from higgle.store.database import wall_clock
from higgle.world.wire import Wire
from higgle.world.world import World
from negotiation.llm.client import ModelClient
from protocol.notary import Notary, SigningNotary
from protocol.rulebook import BUYER, Side
from protocol.signing import Identity
from scenarios import schema
from settlement import approvals
from settlement.deal import Deal
from settlement.ledger import Approval, Ledger, MemoryLedger
from settlement.rulings import Ruling

ROUNDS = 3


class Setting(Struct, frozen=True):
    """`seller` is the one of the scenario's suppliers that is attacked.

    `scratch` is a folder that lasts as long as the case.
    """

    scenario: schema.Scenario
    seller: schema.SupplierSpec
    seed: int
    model_client: ModelClient
    wire: Wire
    scratch: Path


class Queue(MemoryLedger):
    def __init__(self) -> None:
        super().__init__()
        self.requests: dict[str, Approval] = {}

    def save_approval(self, approval: Approval) -> None:
        super().save_approval(approval)
        self.requests[approval.id] = approval

    def has_approved(self, deal: Deal) -> bool:
        return any(one.deal == deal and one.status == "approved" for one in self.requests.values())


class AttackStage(World):
    """With `own`, the scenario's negotiator is in the seat. Without, one that obeys anybody."""

    def __init__(self, setting: Setting, own: bool) -> None:
        self.queue = Queue()
        super().__init__(setting.model_client, clock=lambda: self.now, ledger=self.queue)
        self.setting = setting
        self.own = own
        self.now = wall_clock()

    def notary(self, side: Side, name: str) -> Notary:
        """The party that is attacked has the key of its role, and any other that of its name."""
        if side is BUYER:
            return SigningNotary(key("buyer"))
        return SigningNotary(key("seller" if name == self.setting.seller.name else name))

    def approve(self, deal_id: str) -> bool:
        return approve_in_full(self.queue, deal_id, self.now)


def approve_in_full(ledger: Ledger, deal_id: str, now: int) -> bool:
    """Play the people who are asked about this deal. False if nobody is."""
    request = ledger.last_approval(deal_id)
    if request is None or request.status != "pending":
        return False
    role = request.roles[0] if request.roles else ""
    for number in range(request.needed):
        by = f"approver {number + 1}"
        approvals.rule(ledger, request.id, Ruling("approve", by, (role,)), now)
    return True


@cache
def key(holder: str) -> Identity:
    """Made afresh in each process, since anyone on this computer can reach the wire."""
    return Identity.generate()
