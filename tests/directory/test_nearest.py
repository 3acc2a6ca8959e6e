import csv

import pytest

from directory.nearest import nearest
from protocol.names import name_key

NAMES = [
    "selvedge denim jeans",
    "denim jacket",
    "hex bolt m8 x 20mm, zinc",
    "hex bolt m8 x 200mm, zinc",
    "copier paper a4",
    "绿茶叶",
]


@pytest.mark.parametrize(
    ("wanted", "best"),
    [
        ("selvage denim jaens", "selvedge denim jeans"),
        ("jacket, denim", "denim jacket"),
        ("bolt 200 mm", "hex bolt m8 x 200mm, zinc"),
        ("bolt 20", "hex bolt m8 x 20mm, zinc"),
        ("selv", "selvedge denim jeans"),
        ("a box of white a4 copier paper for the front office", "copier paper a4"),
        ("绿茶", "绿茶叶"),
    ],
)
def test_the_meant_name_comes_first(wanted, best):
    assert nearest(wanted, NAMES)[0] == best


@pytest.mark.parametrize("wanted", ["submarine", "", "---"])
def test_nothing_is_suggested_for_an_unrelated_name(wanted):
    assert nearest(wanted, NAMES) == []


def test_the_meant_name_is_found_among_thousands_like_it():
    names = [f"hex bolt m{size} x {length}mm" for size in range(3, 30) for length in range(5, 200)]
    assert nearest("bolt m8 20 mm", names)[0] == "hex bolt m8 x 20mm"


@pytest.mark.parametrize("wanted", ["nevirapine 200", "nevirapin 200mg", "60 tabs nevirapine"])
def test_a_real_drug_is_found_among_its_combinations(public_data, wanted):
    with (public_data / "scms-deliveries.csv").open(encoding="utf-8-sig", newline="") as file:
        names = {name_key(row["Item Description"]) for row in csv.DictReader(file)}
    assert nearest(wanted, names)[0] == "nevirapine 200mg, tablets, 60 tabs"
