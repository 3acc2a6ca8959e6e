import pytest

from protocol.options import option_form
from settlement.orders.payment_terms import days_of_credit, is_prepaid


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        *[(one, 30) for one in ("Net 30", "NET30", "net-30", "30 days", "Net 30 days", "N30")],
        ("2% 10 net 30", 30),
        ("30 days net", 30),
        ("net 0", 0),
        *[(one, 0) for one in ("COD", "Cash on delivery", "Due upon receipt", "on delivery")],
    ],
)
def test_credit_counts_from_delivery(typed, days):
    assert (days_of_credit(option_form(typed)), is_prepaid(option_form(typed))) == (days, False)


@pytest.mark.parametrize("typed", ["Prepaid", "pre-paid", "Cash in advance", "upfront", "CIA"])
def test_advance_payment_has_many_names(typed):
    assert is_prepaid(option_form(typed))


@pytest.mark.parametrize("typed", ["Letter of credit", "50% upfront", "net 30 EOM", "2%"])
def test_other_terms_are_not_guessed_at(typed):
    assert (days_of_credit(option_form(typed)), is_prepaid(option_form(typed))) == (None, False)
