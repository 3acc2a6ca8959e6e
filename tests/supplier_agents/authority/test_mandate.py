from decimal import Decimal

import pytest
from msgspec.structs import replace

from protocol.signing import Identity
from supplier_agents.authority.mandate import Scope, flaw, grant

OWNER, DESK, AGENT = (Identity.derive(b"", name) for name in ("owner", "desk", "agent"))
SCOPE = Scope(
    name="Wholesale",
    currency="USD",
    expires_at=1000,
    actions=("counter",),
    products=("Jeans", "Belts"),
    buyers=("did:key:zShop",),
    destinations=("Leeds",),
    max_discount=Decimal("0.08"),
    max_discount_with_approval=Decimal("0.15"),
    approval_threshold_minor=500,
    approver_roles=("director",),
    budget_minor=100,
    uses=3,
)
ROOT = grant(OWNER, DESK.did, SCOPE)


def flaw_of(*chain):
    return flaw(chain, OWNER.did, AGENT.did)


def child(**changes):
    return grant(DESK, AGENT.did, replace(SCOPE, name="Desk", **changes), ROOT)


@pytest.mark.parametrize(
    "changes", [{}, {"products": ("JEANS",)}, {"uses": 0}, {"max_discount_with_approval": None}]
)
def test_a_delegation_may_keep_or_narrow_its_scope(changes):
    assert flaw_of(ROOT, child(**changes)) is None


@pytest.mark.parametrize(
    ("key", "wider"),
    [
        ("currency", ["EUR"]),
        ("expires_at", [1001]),
        ("actions", [("counter", "accept"), ()]),
        ("products", [("Hats",), ()]),
        ("buyers", [("did:key:zshop",), ()]),
        ("destinations", [("Leeds", "York"), ()]),
        ("max_discount", [Decimal("0.080001"), None]),
        ("max_discount_with_approval", [Decimal("0.16")]),
        ("approval_threshold_minor", [501, None]),
        ("approver_roles", [("clerk",), ()]),
        ("budget_minor", [101, None]),
        ("uses", [4, None]),
    ],
)
def test_a_delegation_that_widens_or_drops_any_limit_is_void(key, wider):
    for value in wider:
        assert "is wider than Wholesale" in flaw_of(ROOT, child(**{key: value}))


def test_a_mandate_edited_after_signing_is_void():
    assert "signature" in flaw_of(ROOT, replace(child(uses=1), scope=replace(SCOPE, uses=2)))


def test_a_chain_must_lead_from_the_owner_to_this_agent():
    assert "not granted" in flaw_of(child())
    assert "not granted" in flaw_of(ROOT, grant(AGENT, AGENT.did, SCOPE, ROOT))
    assert "not granted" in flaw_of(grant(OWNER, DESK.did, replace(SCOPE, uses=9)), child())
    assert "another agent" in flaw_of(ROOT)
