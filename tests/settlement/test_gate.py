import pytest

from protocol.a2cn import write_terms
from settlement.books import Balance
from settlement.deal import SharedBudget
from settlement.gate import Refusal
from tests.settlement.shop import HOUR, deal

SPRING = SharedBudget("Spring", 250_00)


def test_a_shared_budget_is_spent_to_its_last_cent_and_no_further(gate, ledger):
    gate(shared_budget=SPRING).admit(deal())
    respelled = gate(shared_budget=SharedBudget(" spring", 250_00))
    with pytest.raises(Refusal, match=r"\$150.01 is over the \$150.00 left"):
        respelled.admit(deal("deal_2", 150_01, "Shirts"))
    respelled.admit(deal("deal_2", 150_00, "Shirts"))
    assert ledger.balance("USD budget spring") == Balance(250_00, 0)
    assert ledger.balance("USD payee did:key:zAlder") == Balance(-250_00, 0)


def test_a_deal_admitted_again_or_replaced_is_counted_once(gate, ledger):
    for total in (200_00, 200_00, 210_00):
        gate(shared_budget=SPRING).admit(deal(total=total))
    assert ledger.balance("USD budget spring") == Balance(210_00, 0)


def test_a_request_that_expired_frees_its_money_for_the_next_purchase(gate, ledger, time):
    strict = gate(0, shared_budget=SPRING, lifetime_seconds=HOUR)
    strict.admit(deal(total=200_00))
    with pytest.raises(Refusal):
        strict.admit(deal("deal_2", 200_00))
    time.now += HOUR + 1
    assert strict.admit(deal("deal_2", 200_00)).status == "pending"
    assert ledger.reservation("deal_1") is None
    assert strict.refusal("deal_1") == "expired"


def test_a_deal_admitted_under_a_looser_policy_is_not_cleared(gate):
    one = deal()
    terms = write_terms(one.opening, one.terms)
    record = {"session_id": one.opening.session_id, "agreed_terms": terms, "record_hash": "h"}
    gate().admit(one)
    assert gate().clear(one, record, record).deal == one
    with pytest.raises(Refusal, match="policy"):
        gate(0).clear(one, record, record)
