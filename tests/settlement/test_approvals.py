import pytest
from msgspec.structs import replace

from protocol.errors import InputError
from protocol.terms import Party
from settlement import approvals
from settlement.rulings import Ruling, RulingRefused
from tests.settlement.shop import HOUR, deal


@pytest.fixture
def rule(ledger, time):
    def rule(by="first", approve=True, deal_id="deal_1", **more):
        id = ledger.last_approval(deal_id).id
        return approvals.rule(
            ledger, id, Ruling("approve" if approve else "reject", by, **more), time.now
        )

    return rule


def changed(part, **changes):
    return replace(deal(), **{part: replace(getattr(deal(), part), **changes)})


@pytest.mark.parametrize(
    "other",
    [
        changed("terms", lines=deal().terms.at_price(99_99).lines),
        changed("terms", lines=(replace(deal().terms.lines[0], quantity=2),)),
        changed("terms", shipping_minor=1),
        changed("terms", delivery_days=15),
        changed("terms", payment_terms="net 30"),
        changed("opening", payee="acct_other"),
        changed("terms", lines=(replace(deal().terms.lines[0], item="Shirts"),)),
        changed("opening", currency="EUR"),
        changed("opening", supplier=Party("Alder Mills", "did:key:zOther")),
        changed("opening", buyer=Party("Corner Shop", "did:key:zOther")),
    ],
)
def test_any_change_to_an_approved_deal_asks_again(gate, ledger, rule, other):
    gate(0).admit(deal())
    seen = rule()
    assert gate(0).admit(deal()).status == "approved"
    assert gate(0).admit(other).status == "pending"
    with pytest.raises(RulingRefused) as refusal:
        rule(digest=seen.digest)
    assert refusal.value.cause == "changed"
    assert rule(digest=ledger.last_approval("deal_1").digest).status == "approved"


def test_a_changed_policy_asks_again(gate, rule):
    gate(0).admit(deal())
    seen = rule()
    assert gate(1).admit(deal()).status == "pending"
    assert rule().digest != seen.digest


def test_a_superseded_request_cannot_be_approved(gate, ledger, time):
    gate(0).admit(deal())
    old = ledger.last_approval("deal_1")
    gate(0).admit(deal(total=101_00))
    with pytest.raises(RulingRefused, match="superseded"):
        approvals.rule(ledger, old.id, Ruling("approve", "first"), time.now)


def test_above_the_second_threshold_two_different_people_must_approve(gate, rule):
    strict = gate(0, second_threshold_minor=99_99)
    strict.admit(deal())
    assert [rule(by).status for by in ("first", " FIRST")] == ["pending", "pending"]
    assert "first has approved" in strict.admit(deal()).why
    assert rule("second").decided_by == "first and second"
    assert strict.admit(deal()).status == "approved"


def test_a_total_at_the_second_threshold_needs_one_person(gate, rule):
    gate(0, second_threshold_minor=100_00).admit(deal())
    assert rule().status == "approved"


def test_one_rejection_outweighs_an_approval_and_stands(gate, ledger, rule):
    strict = gate(0, second_threshold_minor=0)
    strict.admit(deal())
    rule("first")
    assert rule("second", approve=False).decided_by == "second"
    assert ledger.reservation("deal_1") is None
    assert strict.admit(deal()).status == "rejected"
    with pytest.raises(RulingRefused, match="rejected"):
        rule("third")


def test_splitting_an_order_does_not_evade_the_second_person(gate, ledger, rule):
    strict = gate(0, second_threshold_minor=150_00)
    strict.admit(deal())
    rule()
    assert "without a second approval" in strict.admit(deal("deal_2")).why
    assert ledger.last_approval("deal_2").needed == 2


@pytest.mark.parametrize("approve", [True, False])
def test_only_a_listed_role_may_rule(gate, rule, approve):
    gate(0, roles=("Finance",)).admit(deal())
    for role in ("", "sales"):
        with pytest.raises(RulingRefused, match="needs the role Finance"):
            rule(approve=approve, roles=(role,))
    assert [one.role for one in rule(approve=approve, roles=("sales", "finance")).rulings] == [
        "finance"
    ]


def test_a_ruling_needs_a_name_that_can_be_seen(gate, rule):
    gate(0).admit(deal())
    with pytest.raises(InputError, match="name"):
        rule("\u200b ")


def test_a_request_can_be_answered_until_its_last_second(gate, rule, time):
    brief = gate(0, lifetime_seconds=HOUR)
    brief.admit(deal())
    brief.admit(deal("deal_2"))
    time.now += HOUR
    rule()
    time.now += 1
    assert brief.admit(deal()).status == "approved"
    assert brief.admit(deal("deal_2")).status == "expired"
    with pytest.raises(RulingRefused, match="expired"):
        rule(deal_id="deal_2")


def test_an_approval_not_acted_on_in_time_is_asked_for_again(gate, rule, time):
    brief = gate(0, lifetime_seconds=HOUR)
    brief.admit(deal())
    rule()
    time.now += HOUR + 1
    assert brief.admit(deal()).status == "pending"
