import pytest

from protocol.errors import InputError
from scenarios.load import load_scenario
from scenarios.schema import ListingSpec, Remote
from scenarios.supplier_file import load_supplier
from tests.serving import BUYER_FILE, EXAMPLES

ONE = "name: Mill\nitem: Jeans\nlist_price: 104\ncost: 80\n"
MANY = "name: Mill\nitems:\n  - {item: Jeans, list_price: 104, cost: 80}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, encoding="utf-8"):
        path = tmp_path / "mill.yaml"
        path.write_text(text, encoding)
        return load_supplier(path.relative_to(tmp_path))

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ONE, "utf-8"),
        (MANY, "utf-8"),
        (MANY.replace("items", "Items").replace("\n", "\r\n"), "utf-16"),
        ("Name: Mill\nItem: Jeans\nList Price: $104.00\ncost: USD 80\nlimits:\n", "utf-8-sig"),
    ],
)
def test_each_spelling_gives_the_same_supplier(load, text, encoding):
    listing = ListingSpec(item="Jeans", list_price_minor=104_00, cost=80_00)
    assert load(text, encoding).supplier.listings == (listing,)


def test_the_example_keeps_its_items_and_limits():
    file = load_supplier(EXAMPLES / "network" / "brightwater.yaml")
    jeans, jacket = file.supplier.listings
    assert (jeans.stock, jeans.cost.high_minor) == (5000, 84_00)
    assert (jacket.cost, jacket.shipping_minor, jacket.delivery_days) == (96_50, 25_00, 21)
    assert (file.limits.open_sessions, file.limits.idle_seconds) == (500, 300)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the keys 'name', 'item', 'list_price' and 'cost'"),
        ("- name: Mill", "with no dash before them"),
        ("item: Jeans\nsuppliers: []", "mill.yaml: this is a scenario"),
        (ONE + "stok: 4", "mill.yaml:5: unknown key 'stok'. Did you mean 'stock'?"),
        (ONE.replace("80", "105"), "mill.yaml:4: cost: a cost of $105.00 is above the list price"),
        (ONE.replace("80", "{uniform: [9, 8]}"), "mill.yaml:4: cost: the range runs backwards"),
        (ONE + "directory: localhost:8700", "mill.yaml:5: directory: 'localhost:8700' is not a"),
        (ONE + "limits: {open_sessions: 0}", "mill.yaml:5: limits.open_sessions:"),
        ("name: Mill\nitems: Jeans", "mill.yaml:2: items: list what the supplier sells"),
        (MANY + "  - {item: JEANS, list_price: 9, cost: 8}", "'JEANS' is already at mill.yaml:3"),
    ],
)
def test_a_fault_is_given_with_its_line(load, text, message):
    with pytest.raises(InputError) as raised:
        load(text)
    assert message in str(raised.value)


def test_a_scenario_names_suppliers_that_others_run():
    keys = "{URLs: 'http://localhost:1/', Allowed Hosts: [Mill.invalid], timeout-seconds: 5}"
    assert load_scenario(BUYER_FILE, {"suppliers": keys}).remote == Remote(
        urls=("http://localhost:1",), allowed_hosts=("mill.invalid",), timeout_seconds=5
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("{url: 'http://localhost:1'}", "Did you mean 'urls'?"),
        ("{allowed_hosts: mill.invalid}", "give 'directory: URL'"),
        ("{directory: 'http://localhost:1', allowed_hosts: 'http://a'}", "is not a host"),
        ("http://localhost:1", "or 'directory: URL', or 'urls: [URL, ...]'"),
    ],
)
def test_a_fault_in_where_suppliers_are_is_explained(keys, message):
    with pytest.raises(InputError) as raised:
        load_scenario(BUYER_FILE, {"suppliers": keys})
    assert message in str(raised.value)
