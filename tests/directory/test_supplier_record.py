import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from directory.errors import InvalidRecord
from directory.listing import Listing
from directory.supplier_record import listings_of, supplier_record
from protocol.money import MAX_AMOUNT_MINOR
from protocol.names import name_key

items = st.tuples(st.text(max_size=30).filter(name_key), st.integers(1, MAX_AMOUNT_MINOR))


@given(
    st.lists(items, min_size=1, max_size=12, unique_by=lambda item: name_key(item[0])),
    st.sampled_from(["", "https://alder.example/a2a"]),
)
def test_listings_survive_the_trip_through_a_record(items, url):
    listings = [Listing("Alder", "did:key:z1", "0x1", url, x, "EUR", price) for x, price in items]
    record = supplier_record(listings, {}, "2026-01-01T00:00:00+00:00")
    assert listings_of(json.loads(json.dumps(record))) == listings


def test_the_card_rides_in_the_a2a_module(alder):
    data = {"card_schema_version": "v1.0.0", "card_data": {"name": alder.name, "version": "2.0"}}
    assert alder.record()["modules"] == [{"name": "integration/a2a", "id": 203, "data": data}]


def test_a_record_is_one_suppliers(alder, birch):
    with pytest.raises(InvalidRecord, match="one supplier"):
        alder.record(alder.listing(), birch.listing("Shirts"))


def test_an_item_is_listed_once(alder):
    with pytest.raises(InvalidRecord, match="'JEANS' is listed twice"):
        alder.record(alder.listing("Jeans"), alder.listing("JEANS"))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"schema_version": "2.0.0"}, "schema_version"),
        ({"colour": "red"}, "unknown field `colour`"),
        ({"name": ""}, "$.name"),
        ({"created_at": "yesterday"}, "$.created_at"),
        ({"skills": []}, "$.skills"),
        ({"skills": [{}]}, "an `id` or a `name`"),
        ({"skills": [{"id": 12, "name": "a/b"}]}, "cannot be that of"),
        ({"modules": [{"name": "shop/catalogue", "data": {}}]}, "no module 'shop/catalogue'"),
        ({"modules": [{"name": "integration/mcp", "id": 203, "data": {}}]}, "is 202"),
        ({"modules": [{"name": "integration/a2a", "data": {}}]}, "card_data"),
        ({"modules": []}, "needs its card"),
        ({"locators": [{"type": "url", "urls": ["ftp://alder.example"]}]}, "http or https"),
        ({"annotations": {"note": "x" * 2001}}, "$.annotations"),
        ({"annotations": {"higgle.did": "did:key:z1"}}, "higgle.payee"),
        ({"annotations": {"higgle.item.1": "Jeans"}}, "'higgle.item.1' is not an item"),
    ],
)
def test_a_fault_is_named(alder, change, fault):
    with pytest.raises(InvalidRecord) as error:
        listings_of(alder.record() | change)
    assert fault in str(error.value)


@pytest.mark.parametrize("price", [0, -1, 1.5, MAX_AMOUNT_MINOR + 1])
def test_a_price_is_a_positive_number_of_cents(alder, price):
    with pytest.raises(InvalidRecord, match="list_price_minor"):
        alder.record(alder.listing(price=price))
