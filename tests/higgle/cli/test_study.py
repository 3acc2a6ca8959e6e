import json

import pytest

from higgle.research.studies.bundled import STUDIES
from higgle.research.studies.known import KNOWN
from higgle.research.sweeps.grid import build_cells


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_a_bundled_scenario_whose_cells_all_differ(name):
    cells = build_cells(name, STUDIES[name].vary, {})
    assert len({cell.scenario.model_dump_json() for cell in cells}) == len(cells) > 2


def test_a_study_is_one_command_and_a_key_that_is_set_is_not_varied(cli, in_process, tmp_path):
    own = ["--set", "buyer.negotiator=boulware"]
    found = json.loads(
        cli("study", "trust-bug", *own, "--runs", 40, "--workers", 1, "--json").stdout
    )
    assert [cell["params"] for cell in found["cells"]] == [
        {"research.hold_trust_cost": "0"},
        {"research.hold_trust_cost": "0.05"},
    ]
    assert [one["cell"] for one in found["diagnoses"] if one["name"] == "holds_cost_trust"] == [1]
    assert (tmp_path / "study-trust-bug" / "manifest.json").is_file()


def test_the_studies_are_listed_and_a_slip_gets_a_suggestion(cli):
    assert [line.split()[0] for line in cli("study").stdout.splitlines()] == [*STUDIES, *KNOWN]
    assert "Did you mean 'ceiling'?" in cli("study", "cieling").stderr
