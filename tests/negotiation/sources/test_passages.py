import pytest

from negotiation.sources import passages
from negotiation.sources.passages import list_files, shareable_passages
from protocol.errors import InputError


@pytest.fixture
def shared(tmp_path):
    def read(content, name="a.md", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return [passage.text for passage in shareable_passages(tmp_path, name)]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "No.\n\n[Shareable] Yes.\n\nNo.",
        "- No.\n- **Yes.** [shareable]\n- No.",
        "# A [shareable]\nYes.\n## B\nNo.",
        "A [shareable]\n===\nYes.\n\nB\n---\nNo.",
        "# A [shareable]\nYes.\n\n---\n\nNo.",
        "# A [shareable]\nYes.\n\n[private] No:\n- No.",
        "# A [shareable]\nYes.\n\n[not shareable]\n\nNo.",
        "# A [private]\n[shareable] No.\n# B\n[shareable] Yes.",
    ],
)
def test_only_what_is_marked_is_shareable(shared, content):
    assert shared(content) == ["Yes."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_is_read_as_windows_saves_it(shared, encoding):
    assert shared("# A [shareable]\r\nA café\r\nterm.\r\n", encoding=encoding) == ["A café term."]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_shares_only_the_text_of_its_marked_rows(shared, separator):
    rows = 'Past deals\n\nPrice|Text| Shareable\n82|"Yes, gladly."|YES\n\n80|No.|no\n79|No.|\n'
    assert shared(rows.replace("|", separator), "a.csv") == ["Yes, gladly."]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("text,shareable\nHello,maybe", "a.csv:2: shareable is 'maybe'"),
        ("note,shareable\nHello,yes", "a.csv:1: add a column named text"),
        ('shareable,text\nyes,"Hello\nno,Secret', "cannot be read"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(shared, rows, message):
    with pytest.raises(InputError, match=message):
        shared(rows, "a.csv")


def test_hidden_files_and_other_formats_are_left_out(tmp_path):
    (tmp_path / "deals").mkdir()
    for name in ("deals/a.CSV", ".b.md", "c.pdf"):
        (tmp_path / name).touch()
    assert list(list_files(tmp_path)) == ["deals/a.CSV"]


def test_a_missing_or_oversized_folder_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is not a folder"):
        list_files(tmp_path / "missing")
    monkeypatch.setattr(passages, "MAX_FOLDER_BYTES", 3)
    (tmp_path / "a.md").write_text("Four")
    with pytest.raises(InputError, match="over the limit"):
        list_files(tmp_path)
