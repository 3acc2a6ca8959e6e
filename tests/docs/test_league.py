"""The examples of docs/league.md run, cut down to a few short purchases."""

import re

import pytest

from negotiation.strategies.blend import Blend
from tests.docs.pages import ROOT, blocks, commands

PAGE = "docs/league.md"
SMALL = {
    "league": ("--field=adaptive",),
    "tournament": (),
    "exploit": ("--generations=1", "--candidates=4", "--final-runs=2"),
}


@pytest.mark.parametrize("command", commands(PAGE), ids=lambda command: command[0])
def test_each_example_gives_a_share_with_its_interval(cli, in_process, tmp_path, command):
    (tmp_path / "stepper.py").write_text(blocks("docs/negotiators.md", "python")[0])
    done = cli(*command, *SMALL[command[0]], "--runs=2", "--set=rounds=2")
    assert (done.exit_code, "failed" in done.stdout) == (0, False)
    assert re.search(r"\d\.\d{3} \[", done.stdout)


def test_the_page_has_every_dial_of_blend():
    dials = (ROOT / PAGE).read_text().partition("## The dials of `blend`")[2]
    assert set(re.findall(r"`(\w+)`", dials)) == set(Blend.__struct_fields__)
