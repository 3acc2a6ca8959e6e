"""Finding the item that a message names, among ten thousand."""

import pytest

from supplier_agents.plain_text.item_search import ItemSearch
from supplier_agents.plain_text.wording import counted

BOLTS = [f"M{size} hex bolt {length}mm" for size in range(1, 51) for length in range(1, 101)]
WIDGETS = [f"Widget {number}" for number in range(4994)]
OTHERS = ["Box", "AA battery", "Two-seater sofa", "Wine glass", "Sofa cover", '1/2" copper pipe']
SEARCH = ItemSearch(BOLTS + WIDGETS + OTHERS)


@pytest.mark.parametrize(
    ("text", "item", "quantity"),
    [
        ("how much for 200 m8 hex bolts, 20mm?", "M8 hex bolt 20mm", 200),
        ("100 of Widget 4711", "Widget 4711", 100),
        ("widget 12 x 30", "Widget 12", 30),
        ("I need 2k AA batteries", "AA battery", 2000),
        ("three two-seater sofas", "Two-seater sofa", 3),
        ("1,000 wine glasses", "Wine glass", 1000),
        ('40 pieces of 1/2" copper pipe', '1/2" copper pipe', 40),
        ("5 boxes", "Box", 5),
    ],
)
def test_it_tells_the_item_from_the_quantity(text, item, quantity):
    found = SEARCH.find(text)
    assert (found.items, found.is_sure) == ((item,), True)
    assert counted(found.rest, is_expected=False).quantities == (quantity,)


@pytest.mark.parametrize(
    ("text", "count"),
    [("100 widgets", 4994), ("m8 bolts", 100), ("sofa", 2), ("steel pipe", 1), ("a batery", 1)],
)
def test_it_is_unsure_of_a_name_that_fits_several_or_fits_badly(text, count):
    found = SEARCH.find(text)
    assert (len(found.items), found.is_sure) == (count, False)
