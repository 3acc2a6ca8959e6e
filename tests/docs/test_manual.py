"""The manual is short and whole, every link leads somewhere, and the example plugin runs."""

import re

import pytest

from higgle import View
from negotiation.registry import BUILT_IN, TALKERS
from negotiation.strategies.negmas_agents import FINALISTS
from negotiation.strategies.strangers.stranger import FITTED, HELD_OUT
from tests.docs.pages import PAGES, ROOT, blocks, commands


def test_the_example_plugin_makes_a_deal(cli, tmp_path):
    (tmp_path / "stepper.py").write_text(blocks("docs/negotiators.md", "python")[0])
    done = cli(*commands("docs/negotiators.md")[0], "--transport", "local")
    assert "A little closer." in done.stdout
    assert "Settled." in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading_that_exist(page):
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, target


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text()))
    assert linked == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 35_000


def test_the_negotiators_page_names_every_built_in_family_and_field():
    page = (ROOT / "docs/negotiators.md").read_text()
    names = [*BUILT_IN, *TALKERS, *FITTED, *HELD_OUT, *FINALISTS, *View.__struct_fields__]
    names = [name for name in names if f"`{name}`" not in (ROOT / "docs/terms.md").read_text()]
    assert [name for name in names if f"`{name}`" not in page] == []
