import pytest

from protocol.errors import InputError
from scenarios.load import load_scenario
from scenarios.population import find_population, load_population


def test_a_trait_is_one_value_or_a_range_typed_as_in_a_scenario():
    settings = {"buyers.Shops.budget": "$5,000", "suppliers.0.Stock": "{Uniform: [1, 2]}"}
    form = load_population("denim", settings)
    assert form.buyers[0].budget == (5_000_00, 5_000_00)
    assert form.buyers[0].reservation_price == (86_00, 98_00)
    assert (form.suppliers[0].stock, form.suppliers[1].reneges) == ((1, 2), 0.5)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("buyers.0.quantity", "{uniform: [9, 3]}", "runs backwards"),
        ("buyers.0.quantity", "[3, 9]", "or a range as in"),
        ("buyers.0.quantity", "{normal: [3, 9]}", "or a range as in"),
        ("buyers.0.quantity", "{uniform: [3, many]}", "quantity: 'many' is not"),
        ("buyers.0.target_price", "90", "Lower the target"),
        ("buyers.0.count", "100001", "100,000"),
        ("buyers.0.serch", "4", "Did you mean 'search'"),
        ("search_cost", "5", "belongs under 'directory'"),
        ("suppliers.*.count", "5000", "over the limit of 10,000"),
        ("suppliers.*.name", "Mills", "already a group"),
        ("suppliers.0.cost", "101", "above the list price"),
        ("suppliers", "[]", "one group or more"),
    ],
)
def test_a_fault_is_named_with_its_fix(path, value, words):
    with pytest.raises(InputError, match=words):
        load_population("denim", {path: value})


def test_no_limit_may_be_said_in_a_word():
    form = load_population("denim", {"suppliers.0.stock": "Unlimited", "buyers.0.budget": "none"})
    assert (form.suppliers[0].stock, form.buyers[0].budget) == (None, None)


def test_a_population_is_not_taken_for_a_scenario():
    with pytest.raises(InputError, match="higgle market"):
        load_scenario(find_population("denim"))


def test_an_error_gives_the_file_and_line(tmp_path):
    lines = find_population("denim").read_text().replace("count: 40", "count: 0").splitlines()
    (tmp_path / "m.yaml").write_text("\n".join(lines))
    with pytest.raises(
        InputError, match=f"m.yaml:{lines.index('    count: 0') + 1}: buyers.0.count"
    ):
        load_population(tmp_path / "m.yaml")


def test_a_scenario_is_not_taken_for_a_population(tmp_path):
    (tmp_path / "s.yaml").write_text("item: Jeans\nbuyer: {quantity: 1}")
    with pytest.raises(InputError, match="a market needs the keys"):
        load_population(tmp_path / "s.yaml")
