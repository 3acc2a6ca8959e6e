from decimal import Decimal

import pytest
from msgspec.structs import replace

from settlement.deal import SharedBudget
from settlement.gate import Refusal
from tests.settlement.shop import deal


def deal_in(currency, rate, id, total):
    dollars = deal(id, total)
    opening = replace(dollars.opening, currency=currency)
    return replace(dollars, opening=opening, exchange_rate=Decimal(rate))


def test_the_digest_covers_the_rate_and_not_its_spelling():
    digests = [deal_in("EUR", rate, "d", 100).digest for rate in ("1.085", "1.0850", "1.0851")]
    assert digests[0] == digests[1] != digests[2]


def test_recent_spend_counts_in_whatever_currency(gate):
    assert gate(1000_00).admit(deal("dollars", 670_00)).status == "approved"
    assert gate(150_000).admit(deal_in("JPY", "0.0067", "yen", 50_000)).status == "approved"
    admission = gate(1000_00).admit(deal_in("EUR", "1.25", "euros", 196_01))
    assert admission.status == "pending"
    assert "€196.01, with €804.00 spent" in admission.why


def test_a_shared_budget_is_one_pot_in_whatever_currency(gate):
    gate(shared_budget=SharedBudget("Ops", 1000_00)).admit(deal("dollars", 670_00))
    in_yen = gate(shared_budget=SharedBudget("Ops", 150_000))
    with pytest.raises(Refusal, match="¥50,001 is over the ¥50,000 left"):
        in_yen.admit(deal_in("JPY", "0.0067", "yen", 50_001))
    assert in_yen.admit(deal_in("JPY", "0.0067", "yen", 50_000)).status == "approved"
