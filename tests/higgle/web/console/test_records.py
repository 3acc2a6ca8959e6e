from higgle.web.console.records import Row, compare


def test_a_changed_type_and_a_missing_field_are_differences_and_come_first():
    rows = compare({"a": 1, "b": {"c": [1]}, "d": {}}, {"a": 1, "b": {"c": ["1"]}})
    assert rows == [Row("b.c[0]", "1", '"1"'), Row("d", "{}", None), Row("a", "1", "1")]
