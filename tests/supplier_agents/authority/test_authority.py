from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from functools import partial

import pytest
from msgspec.structs import replace

from higgle.store.claims import StoredClaims
from higgle.store.database import Database
from higgle.store.store import Store
from higgle.world.mandates import sign
from negotiation.view import Wait
from protocol.rulebook import ACCEPT
from protocol.signing import Identity
from protocol.terms import Line, Opening, Party
from settlement import approvals
from settlement.ledger import MemoryLedger
from settlement.rulings import Ruling
from supplier_agents.authority.approver import Approver
from supplier_agents.authority.authority import WINDOW_SECONDS, Authority
from supplier_agents.authority.claims import MemoryClaims
from supplier_agents.authority.mandate import Scope
from supplier_agents.permission import PermitRequest
from tests.world import priced

SCOPE = Scope(name="Wholesale", currency="USD", expires_at=10**9)


def offer(session="a", price=90_00, buyer="did:shop", **terms):
    """Ten units, listed at 100.00."""
    listed = priced(100_00, 10, item="Jeans", destination="Leeds", **terms)
    parties = Party("Shop", buyer), Party("Mill", "did:mill")
    opening = Opening(session, 0, *parties, "did:mill", "USD", 3, listed)
    discount = Fraction(100_00 - price, 100_00)
    return PermitRequest(opening, listed.at_price(price), ACCEPT, True, 2, discount, False)


class Firm:
    def __init__(self, claims):
        self.now, self.claims, self.ledger = 1, claims, MemoryLedger()

    def agent(self, *delegations, version="1", **limits):
        root = replace(SCOPE, **limits)
        scopes = [root, *(replace(root, **one) for one in delegations)]
        warrant = sign(scopes, partial(Identity.derive, b""), "did:mill")
        return Authority(warrant, self.claims, Approver(self.ledger, (), version), lambda: self.now)

    def ask(self, agent, request):
        assert isinstance(agent.permit(request), Wait)
        return self.ledger.last_approval(request.opening.session_id)

    def rule(self, request, approve):
        approvals.rule(
            self.ledger, request.id, Ruling("approve" if approve else "reject", "one"), self.now
        )


@pytest.fixture(params=["memory", "store"])
def firm(request):
    database = Database(None)
    yield Firm(MemoryClaims() if request.param == "memory" else StoredClaims(database, "did:mill"))
    database.close()


@pytest.mark.parametrize(
    ("key", "inside", "outside", "cause"),
    [
        ("expires_at", 1, 0, "expired"),
        ("actions", ("accept",), ("counter",), "action"),
        ("currency", "USD", "EUR", "currency"),
        ("products", ("JEANS",), ("Hats",), "product"),
        ("buyers", ("did:shop",), ("Shop",), "buyer"),
        ("destinations", ("leeds",), ("York",), "destination"),
        ("max_discount", Decimal("0.1"), Decimal("0.0999"), "discount"),
        ("budget_minor", 100_00, 99_99, "budget"),
        ("uses", 1, 0, "uses"),
    ],
)
def test_each_limit_is_inclusive_and_names_itself(firm, key, inside, outside, cause):
    assert firm.agent(**{key: outside}).permit(offer()) == f"mandate_{cause}"
    assert firm.agent(**{key: inside}).permit(offer()) is None


def test_a_further_line_must_be_in_the_mandate_too(firm):
    request = offer(further=(Line("Hats", 1, 5_00),))
    assert firm.agent(products=("Jeans",)).permit(request) == "mandate_product"


def test_a_firm_offer_holds_the_budget_until_it_is_released_or_lapses_and_a_sale_for_good(firm):
    agent = firm.agent(budget_minor=150_00)
    assert [agent.permit(offer(one)) for one in "aab"] == [None, None, "mandate_budget"]
    agent.release("a")
    assert [agent.permit(offer(one)) for one in "bc"] == [None, "mandate_budget"]
    firm.now += 2 * 3600
    assert agent.permit(offer("c")) is None
    agent.keep("c")
    agent.release("c")
    firm.now += 10**6
    assert agent.permit(offer("d")) == "mandate_budget"
    assert agent.permit(offer("d", 95_00)) is None


def test_two_delegates_share_their_parents_uses(firm):
    assert firm.agent({"name": "North"}, uses=1).permit(offer("a")) is None
    assert firm.agent({"name": "South"}, uses=1).permit(offer("b")) == "mandate_uses"


def test_an_agent_whose_mandate_widens_offers_nothing(firm):
    assert firm.agent({"name": "North", "uses": 2}, uses=1).permit(offer()) == "mandate_invalid"


def test_the_threshold_counts_one_buyers_last_day(firm):
    agent = firm.agent(approval_threshold_minor=1000_00)
    assert agent.permit(offer("a")) is None
    agent.keep("a")
    assert "with $900.00 offered or sold" in firm.ask(agent, offer("b")).why
    assert agent.permit(offer("c", buyer="did:other")) is None
    firm.now += WINDOW_SECONDS
    assert agent.permit(offer("d")) is None


def test_an_approval_covers_one_offer_under_one_version_of_the_rules(firm):
    ceilings = {"max_discount": Decimal("0.05"), "max_discount_with_approval": Decimal("0.2")}
    agent = firm.agent(**ceilings)
    first = firm.ask(agent, offer())
    assert firm.ask(agent, offer()) == first
    firm.rule(first, True)
    assert agent.permit(offer()) is None
    firm.ask(agent, offer("b"))
    second = firm.ask(firm.agent(version="2", **ceilings), offer())
    firm.ask(firm.agent(version="2", **ceilings), offer(price=89_99))
    assert firm.ledger.approval(second.id).status == "superseded"


def test_a_no_or_silence_stands_for_the_session_and_a_withdrawal_clears_the_queue(firm):
    agent = firm.agent(approval_threshold_minor=0)
    rejected, left, ignored = (firm.ask(agent, offer(one)) for one in "abc")
    firm.rule(rejected, False)
    assert agent.permit(offer("a", 91_00)) == "approval_rejected"
    agent.release("b")
    assert firm.ledger.approval(left.id).status == "superseded"
    firm.now = ignored.expires_at + 1
    assert agent.permit(offer("c")) == "approval_expired"


def test_twenty_connections_racing_for_a_budget_get_only_what_fits(tmp_path):
    warrant = sign([replace(SCOPE, budget_minor=300_00)], partial(Identity.derive, b""), "did:mill")

    def race(number):
        with Store(tmp_path) as store:
            claims = StoredClaims(store.database, "did:mill")
            agent = Authority(warrant, claims, None, lambda: 1, store.ledger.transaction)
            return agent.permit(offer(str(number)))

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(race, range(20))).count(None) == 3


@pytest.mark.parametrize(
    ("discount", "words"),
    [("0.1626", "16.26% (12.50% in price and 3.76% in terms)"), ("0.125", "12.50%")],
)
def test_a_request_says_how_much_of_the_discount_is_terms(firm, discount, words):
    request = replace(offer(price=87_50), discount=Fraction(discount), needs_approval=True)
    why = firm.ask(firm.agent(), request).why
    assert why == f"A discount of {words} is more than the agent may give alone."
