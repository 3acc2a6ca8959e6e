import pytest


@pytest.fixture
def listings(load_list):
    """Each supplier's listing of the 100 jeans that the clean scenario buys."""

    def listings(content, **keys):
        return {one.name: one.listings[0] for one in load_list(content, **keys).suppliers}

    return listings


@pytest.fixture
def offered(listings):
    """Each supplier's price for one of them, in cents."""

    def offered(content, **keys):
        return {name: one.price_for(100) for name, one in listings(content, **keys).items()}

    return offered


@pytest.fixture
def listing(listings):
    """The listing from a list of one row, given without its supplier and item."""

    def listing(header, row, **keys):
        return listings(f"Supplier,Item,{header}\nA,Jeans,{row}\n", **keys)["A"]

    return listing
