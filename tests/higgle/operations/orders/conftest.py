import pytest

ON_CREDIT = (
    *("--set", "buyer.terms.payment_terms=net_30"),
    *("--set", "suppliers.*.terms.payment_terms=net_30"),
)
# Each supplier has stock for one order, and the budget has room for one.
SCARCE = ("--set", "suppliers.*.stock=100", "--set", "buyer.shared_budget={name: A, limit: 12000}")


@pytest.fixture
def order(buy):
    """The result of a purchase of 100 on net 30."""
    return buy("demo", *ON_CREDIT, *SCARCE)


@pytest.fixture
def orders(ask):
    return lambda *arguments, **options: ask("orders", *arguments, **options)
