import pytest

from higgle import InputError
from higgle.research.sweeps.values import read_vary


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("88,94", ["88", "94"]),
        (" 88 , 94, ", ["88", "94"]),
        ("50,100,200", ["50", "100", "200"]),
        ("50, 100, 200", ["50", "100", "200"]),
        ("$8,500.00, $9,000.00", ["$8,500.00", "$9,000.00"]),
        ("'8,500',\"9,000\"", ["'8,500'", '"9,000"']),
        ("80,{uniform: [76, 92]}", ["80", "{uniform: [76, 92]}"]),
        ("{kind: a, b: '}'},{kind: c}", ["{kind: a, b: '}'}", "{kind: c}"]),
        ("Bob's,Al's", ["Bob's", "Al's"]),
        ("a=b,c", ["a=b", "c"]),
    ],
)
def test_commas_part_values_except_inside_one(typed, values):
    assert read_vary([f"path={typed}"]) == {"path": values}


def test_naming_a_path_again_adds_values():
    assert read_vary(["a=1", "b=2", "a=3,4"]) == {"a": ["1", "3", "4"], "b": ["2"]}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("rounds", "write it as PATH=A,B"),
        ("rounds=", "a value is missing"),
        ("rounds=1,,2", "a value is missing"),
        ("buyer.budget=8,000,9,000", "thousands"),
        ("buyer.budget=8,500,9,500", "thousands"),
    ],
)
def test_an_unclear_list_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        read_vary([typed])
