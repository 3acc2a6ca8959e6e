import pickle
import subprocess
import sys

import pytest

from directory.index import Index
from directory.listing import NoSuchItem

pytestmark = pytest.mark.anyio


async def test_suppliers_come_by_price_then_name_whatever_the_case_and_spacing(seller):
    dear, zed, ash = (
        seller("Able").listing("Blue jeans", 900),
        seller("Zed").listing("BLUE  JEANS", 500),
        seller("Ash").listing("blue jeans", 500),
    )
    index = Index([dear, zed, ash, seller("Other").listing("Blue jeans", 1, "EUR")])
    assert await index.find(" Blue Jeans", "USD") == [ash, zed, dear]


async def test_a_second_listing_of_an_item_replaces_the_first(alder):
    index = Index([alder.listing(price=1), alder.listing(price=2)])
    assert await index.find("Jeans", "USD") == [alder.listing(price=2)]


async def test_a_removed_supplier_is_neither_found_nor_suggested(alder, birch):
    index = Index([alder.listing(), alder.listing("Shirts"), birch.listing()])
    index.remove(alder.identity.did)
    assert await index.find("Jeans", "USD") == [birch.listing()]
    with pytest.raises(NoSuchItem, match="No listed item has a similar name"):
        await index.find("Shirts", "USD")


async def test_an_item_sold_in_another_currency_says_so(alder):
    with pytest.raises(NoSuchItem, match="sold in EUR"):
        await Index([alder.listing(currency="EUR")]).find("Jeans", "USD")


async def test_a_miss_gives_near_names_as_listed_and_shows_them_safely(alder):
    with pytest.raises(NoSuchItem) as miss:
        await Index([alder.listing("Jeans\x1b[2J")]).find("jaens", "USD")
    assert miss.value.nearest == ("Jeans\x1b[2J",)
    assert r"'Jeans\x1b[2J'" in str(miss.value)


def test_a_miss_survives_the_trip_from_a_worker_process():
    miss = NoSuchItem("jaens", "USD", ["Jeans"])
    assert str(pickle.loads(pickle.dumps(miss))) == str(miss)


def test_the_index_loads_no_signing_or_web_library():
    heavy = "{'cryptography', 'httpx', 'pydantic', 'starlette'}"
    code = f"import sys, directory.index; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
