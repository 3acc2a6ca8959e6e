"""The README and the negotiators' examples run, and every link leads somewhere."""

import re
import shutil

import pytest

from tests.docs.pages import PAGES, ROOT, blocks, commands


def test_the_example_plugin_makes_a_deal(cli, tmp_path):
    (tmp_path / "stepper.py").write_text(blocks("docs/negotiators.md", "python")[0])
    done = cli(*commands("docs/negotiators.md")[0], "--transport", "local")
    assert "A little closer." in done.stdout
    assert "Settled." in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading_that_exist(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, target


def test_the_readmes_examples_run_and_its_receipt_is_the_demos(cli, tmp_path):
    (tmp_path / "gloves.yaml").write_text(blocks("README.md", "yaml")[0])
    shutil.copy(ROOT / "scenarios/bundled/price-list.csv", tmp_path)
    runs = [cli(*command) for command in commands("README.md")]
    assert [done.exit_code for done in runs] == [0, 0, 0, 0]
    assert "pending" in runs[1].stdout
    receipt = re.findall(
        r"^(?:Winner|Price|Total|Others|Round|  \w).*", blocks("README.md", "text")[0], re.M
    )
    assert len(receipt) == 10
    assert set(receipt) <= set(cli("run", "demo").stdout.splitlines())
