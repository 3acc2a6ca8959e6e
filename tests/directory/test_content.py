import json

import pytest

from directory.content import canonical_json, cid
from directory.errors import InvalidRecord


def test_json_is_written_as_go_writes_it():
    record = {"b": [1.0, 1e-6, 1e-7, True], "a": "<&>\u2028é", "😀": 0, "\uffff": 0}
    assert canonical_json(record).decode() == (
        '{"a":"\\u003c\\u0026\\u003e\\u2028é","b":[1,0.000001,1e-7,true],"\uffff":0,"😀":0}'
    )


def test_a_cid_depends_on_content_and_not_on_key_order():
    assert cid({"a": 1, "b": 2}) == cid({"b": 2, "a": 1}) != cid({"a": 2, "b": 1})


@pytest.mark.parametrize("value", [2**53 + 1, float("nan"), "\ud800", object()])
def test_a_value_with_no_exact_json_form_is_refused(value):
    with pytest.raises(InvalidRecord):
        cid({"a": value})


def test_nesting_is_allowed_up_to_the_limit():
    assert cid({"a": json.loads("[" * 31 + "]" * 31)})
    with pytest.raises(InvalidRecord, match="32 levels"):
        cid({"a": json.loads("[" * 32 + "]" * 32)})
