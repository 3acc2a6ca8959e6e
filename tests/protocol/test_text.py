import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protocol.text import MAX_TEXT_CHARACTERS, clean

AWKWARD = "\x1b[]P\\\x07\x9b\x9c\x9d0;m \n\t\u200c\u200d\u202e\u0301\u094d\u0915\ufe0f\ud800a"
texts = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=60) | st.text("ab ")
limits = st.integers(0, 70)


@pytest.mark.parametrize(
    "text",
    [
        "Closer now: $70.00 [each], <b>today</b>.",
        "Größe, déjà vu, Việt Nam",
        unicodedata.normalize("NFD", "Việt Nam"),
        "価格は高すぎます。",
        "가격이 너무 높습니다",
        "ราคานี้สูงเกินไป",
        "यह क़ीमत बहुत ज़्यादा है",
        "السِّعْرُ مُرْتَفِعٌ",
        "בְּרֵאשִׁ֖ית",
        "བསྒྲུབས",
        "ကြောင့်",
        "نمی\u200cروم",
        "ශ්\u200dරී",
        "Deal 🤝🏽",
    ],
)
def test_ordinary_text_in_any_language_survives(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("  two\r\nlines\tand\u2028a\u00a0gap ", "two lines and a gap"),
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x9b2Jcleared", "cleared"),
        ("\x1b]0;title\x07text", "text"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1bPpayload\x1b\\text", "text"),
        ("\x1bcreset\x1b(B", "reset"),
        ("\x1b]never closed", "never closed"),
        ("a\x00b\x08c\x7f", "abc"),
        ("\u202egnirts\u202c \u2066x\u2069", "gnirts x"),
        ("in\u200bvi\u200dsi\u00adb\u2060l\ufeffe", "invisible"),
        ("a\u3164\u2800\u034f\ufe01\U000e0101b", "ab"),
        ("tag\U000e0068\U000e0069", "tag"),
        ("lone\ud83d", "lone"),
        ("z" + "\u0301" * 50, "z" + "\u0301" * 4),
        ("z" + "\u0301\u200b" * 50, "z" + "\u0301" * 4),
        ("\u0915" + "\u200c\u200d" * 50 + "\u0915", "\u0915\u200c\u0915"),
    ],
    ids=ascii,
)
def test_what_cannot_be_seen_is_dropped(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize("letter", ["a", "é"])
def test_long_text_is_cut_at_the_limit(letter):
    assert clean(letter * 5000) == letter * MAX_TEXT_CHARACTERS


def test_dropped_characters_do_not_count_towards_the_limit():
    assert clean("\u200b" * 5000 + "hello there", limit=5) == "hello"


@settings(max_examples=300)
@given(texts, limits)
def test_the_result_is_one_bounded_printable_line(text, limit):
    cleaned = clean(text, limit)
    assert len(cleaned) <= limit
    assert cleaned.replace("\u200c", "").replace("\u200d", "").isprintable()
    assert cleaned == " ".join(cleaned.split())


@settings(max_examples=300)
@given(texts, limits)
def test_cleaning_twice_changes_nothing_more(text, limit):
    cleaned = clean(text, limit)
    assert clean(cleaned, limit) == cleaned


@given(st.text("ab ~"), st.integers(0, 10))
def test_plain_ascii_is_treated_like_any_other_text(text, limit):
    assert clean(text, limit) == clean(text + "\u200b", limit)
