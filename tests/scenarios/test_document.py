import json

import pytest

from scenarios.schema import Uniform

RETYPINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "tab after colon": lambda text: text.replace(": ", ":\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "key case": lambda text: text.replace("hard_cap", "Hard Cap").replace("t_price", "tPrice"),
    "signs": lambda text: text.replace("88.00", "$88.00").replace("10000", "USD 10,000.00"),
}


@pytest.mark.parametrize("retype", RETYPINGS.values(), ids=RETYPINGS)
def test_a_retyped_file_gives_the_clean_result(load, clean, retype):
    text = clean.replace("Northgate", "Côte d\u2019Or")
    assert load(retype(text)) == load(text)


def test_document_marks_around_the_scenario_are_passed_over(load, clean):
    assert load(f"---\n{clean}---\n") == load(f"\n{clean}")


@pytest.mark.parametrize("name", ["No", "3M", "007", "1.10", "2024-01-01", "True", "Null"])
def test_a_name_stays_the_text_that_was_typed(load, clean, name):
    assert load(clean.replace("Alder Mills", name)).suppliers[0].name == name


def test_an_anchor_may_have_any_name_that_yaml_1_2_allows(load, clean):
    text = clean.replace("88.00", "&côte.1 88.00").replace("90.00", "*côte.1")
    assert load(text).buyer.hard_cap_minor == 88_00


def test_a_name_escaped_as_json_is_whole(load, clean):
    assert load(clean.replace("Northgate", json.dumps("Shop 👖"))).buyer.name == "Shop 👖"


@pytest.mark.parametrize(
    ("ends", "low", "high"),
    [("[5,000, 6,000]", 5000, 6000), ("[100,200]", 100, 200), ("[$900, $1,200.00]", 900, 1200)],
)
def test_thousands_commas_survive_inside_brackets(load, clean, ends, low, high):
    scenario = load(clean.replace("[76, 92]", ends).replace("104.00", "7,000"))
    assert scenario.suppliers[0].listings[0].cost == Uniform(
        low_minor=low * 100, high_minor=high * 100
    )


def test_thousands_commas_survive_inside_braces(load, clean):
    scenario = load(clean + "  - {name: Côte 👖, list_price: 1,250,000.50, cost: 1,000}\n")
    listing = scenario.suppliers[2].listings[0]
    assert (listing.list_price_minor, listing.cost) == (125000050, 100000)


def test_a_merged_mapping_yields_to_its_own_keys(load, clean):
    added = "  - &base {name: C, list_price: 90, cost: 70}\n  - {Name: D, <<: *base, cost: 60}\n"
    merged = load(clean + added).suppliers[3]
    assert (merged.name, merged.listings[0].list_price_minor) == ("D", 9000)
    assert merged.listings[0].cost == 6000


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("    Cost: 81\n", "s.yaml:16: the key 'Cost' is repeated from line 15"),
        ("    situation: Busy: very\n", "s.yaml:16: not valid YAML"),
        ("    situation: *missing\n", "s.yaml:16: no anchor 'missing'"),
        ("    situation: &loop [*loop]\n", "s.yaml:16: no anchor 'loop'"),
        ("    situation: !!python/name:print ''\n", "s.yaml:16: tags are not read"),
        ("    situation: \x1b[2J\n", "s.yaml:16: has a control character"),
        ("---\nitem: More\n", "s.yaml:17: a second document"),
        ("[a]: b\n", "s.yaml:16: a key must be a word"),
    ],
)
def test_bad_yaml_is_refused_at_its_line(load, clean, refusal, added, message):
    assert refusal(load, clean + added).startswith(message)
