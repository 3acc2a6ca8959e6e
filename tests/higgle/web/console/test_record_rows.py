from higgle.web.console.record_rows import RecordRow, compare


def test_a_changed_type_and_a_missing_field_are_differences_and_come_first():
    rows = compare({"a": 1, "b": {"c": [1]}, "d": {}}, {"a": 1, "b": {"c": ["1"]}})
    assert rows == [
        RecordRow("b.c[0]", "1", '"1"'),
        RecordRow("d", "{}", None),
        RecordRow("a", "1", "1"),
    ]
