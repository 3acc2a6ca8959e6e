import pytest

from buyer_agent.mandate import Mandate
from higgle.store.store import Store
from protocol.notary import TrustingNotary
from settlement.deal import ApprovalPolicy
from settlement.gate import Gate
from settlement.ledger import MemoryLedger
from tests.settlement.shop import HOUR, NO_LIMIT, Clock


@pytest.fixture
def time():
    return Clock()


@pytest.fixture(params=["memory", "stored"])
def ledger(request, tmp_path, time):
    with Store(tmp_path / "in-memory", time, in_memory=True) as store:
        yield MemoryLedger() if request.param == "memory" else store.ledger


class Uncapped(Mandate, frozen=True):
    def veto_together(self, deals):
        return None


@pytest.fixture
def gate(ledger, time):
    def build(threshold=NO_LIMIT, **policy):
        mandate = Uncapped((), threshold, 24 * HOUR, policy=ApprovalPolicy(**policy))
        return Gate(mandate, ledger, TrustingNotary("buyer"), time)

    return build
