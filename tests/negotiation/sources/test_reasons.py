import os

import pytest

from negotiation.sources.reasons import Sources
from negotiation.text.facts import Facts

FACTS = Facts((9000,), (100,), ("markdown", "digital accrual"), "USD")
MARKDOWN = "The markdown rate pays for clearing stock at the end of a season."
DIGITAL = "The digital accrual pays for campaigns that feature your products."
PRICE = "Our price reflects rising freight costs."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "terms.md").write_text(
        f"# Standard terms [shareable]\n\n{MARKDOWN}\n\n{DIGITAL}\n\n{PRICE}\n\n"
        "# Notes\n\nWe would drop the warranty if pressed.\n"
    )
    return tmp_path


def test_a_reason_is_a_whole_passage_and_names_its_place(folder):
    found = Sources(folder).explain("Why are markdowns so high?", FACTS)
    assert (found.text, found.title, found.place) == (MARKDOWN, "Standard terms", "terms.md:3")


def test_a_bare_why_is_about_the_terms_in_dispute_or_else_the_price(folder):
    sources = Sources(folder)
    assert sources.explain("Why?", FACTS, ["digital_accrual"]).text == DIGITAL
    assert sources.explain("Why?", FACTS).text == PRICE


@pytest.mark.parametrize(
    "question", ["Why is the sky blue?", "Why is your warehouse stock uninsured against floods?"]
)
def test_nothing_is_cited_below_the_threshold(folder, question):
    assert Sources(folder).explain(question, FACTS) is None


def test_a_lower_threshold_admits_a_weaker_match(folder):
    found = Sources(folder, 0.2).explain("Why is your warehouse stock uninsured?", FACTS)
    assert (found.text, round(found.confidence, 2)) == (MARKDOWN, 0.33)


def test_a_private_passage_is_never_quoted_and_sways_no_answer(folder):
    question = "Why the markdown at the season's warranty?"
    before = Sources(folder).explain(question, FACTS)
    (folder / "secret.txt").write_text("The markdown and the warranty matter little.\n\n" * 9)
    assert Sources(folder).explain("Why drop the warranty?", FACTS) is None
    assert before is not None
    assert Sources(folder).explain(question, FACTS) == before


def test_a_shareable_passage_must_still_pass_the_sanitizer(tmp_path):
    (tmp_path / "a.md").write_text("[shareable] Our price is $94.\n\n[shareable] Our price limit.")
    sources = Sources(tmp_path)
    assert sources.explain("Why that price?", FACTS) is None
    (tmp_path / "a.md").write_text("[shareable] Our price follows the market.")
    assert sources.explain("Why that price?", FACTS) is not None


def test_a_title_that_the_sanitizer_refuses_is_not_sent(tmp_path):
    (tmp_path / "floor-82.md").write_text(f"[shareable] {PRICE}")
    assert Sources(tmp_path).explain("Why?", FACTS).title == "Our records"


def test_taking_a_mark_off_counts_at_once(folder, monkeypatch):
    monkeypatch.setattr("negotiation.sources.reasons._CHECKS_PER_REPLY", 0)
    sources = Sources(folder)
    (folder / "terms.md").write_text(PRICE)
    assert sources.explain("Why?", FACTS) is None


def test_a_new_file_is_found_without_a_restart(tmp_path):
    os.utime(tmp_path, (0, 0))
    sources = Sources(tmp_path)
    (tmp_path / "new.md").write_text(f"[shareable] {PRICE}")
    assert sources.explain("Why?", FACTS).text == PRICE


def test_a_question_is_never_read_as_query_syntax(folder):
    assert Sources(folder).explain('markdown" OR * NOT (', FACTS).text == MARKDOWN
