from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from higgle.store.store import Store
from settlement.ledger import MemoryLedger, Reservation
from tests.settlement.shop import deal

steps = st.tuples(
    st.integers(0, 5), st.integers(0, 8), st.integers(0, 2), st.integers(-1, 8), st.booleans()
)


@given(st.lists(steps, max_size=25))
def test_both_ledgers_count_the_spend_in_any_window_as_a_plain_sum_does(steps):
    with Store(Path(__file__).with_name("in-memory"), in_memory=True) as store:
        held, ledgers = {}, (MemoryLedger(), store.ledger)
        for number, at, approvers, after, reserve in steps:
            one = Reservation(deal(f"deal_{number}", 10**number), at, None, approvers, "shop")
            held.pop(one.deal.id, None)
            held |= {one.deal.id: one} if reserve else {}
            for ledger in ledgers:
                ledger.release(one.deal.id)
                if reserve:
                    ledger.reserve(one)
                for needed in (1, 2):
                    counted = [r for r in held.values() if r.at > after and r.approvers < needed]
                    spend = ledger.unapproved_spend_minor("did:key:zShop", "JEANS", after, needed)
                    assert spend == sum(r.deal.terms.total_minor for r in counted)
                total = sum(r.deal.terms.total_minor for r in held.values())
                assert ledger.balance("shop").pending_minor == total
