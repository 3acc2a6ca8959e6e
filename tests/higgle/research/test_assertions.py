import json

import pytest

SWEEP = ["sweep", "panel", "--out", "out", "--runs", 10, "--set", "buyer.negotiator=linear"]
GRID = ["--set", "rounds=4", "--vary", "buyer.reservation_price=70,94"]

pytestmark = pytest.mark.usefixtures("in_process")


def test_an_assertion_is_judged_in_every_cell(cli):
    expected = {
        "deal_rate >= 90%": [False, True],
        "deal_rate.low>0.9": [False, False],
        "Mean_Unit_Price<=$94.00": [False, True],
        "guards.hard_cap==0": [True, True],
        "endings.deadline>0.5": [True, False],
        "change.buyer_surplus.low>0": [True],
        "diagnoses.first_wins=0": [True, True],
        "offers<1,000": [True, True],
    }
    done = cli(*SWEEP, *GRID, "--json", *(f"--assert={text}" for text in expected))
    verdicts = json.loads(done.stdout)["assertions"]
    assert done.exit_code == 1
    assert {t: [v["passed"] for v in verdicts if v["assertion"] == t] for t in expected} == expected


def test_the_exit_status_says_whether_all_passed(cli):
    passed = cli(*SWEEP, *GRID, "--assert", "failure_rate==0")
    assert (passed.exit_code, "PASS failure_rate==0" in passed.stdout) == (0, True)
    failed = cli(*SWEEP, *GRID, "--assert", "mean_unit_price<94")
    assert (failed.exit_code, "In cell 0, the runs do not give it" in failed.stdout) == (1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deal_rate", "write a figure, a comparison and a number"),
        ("deal_rate>0,9", "write a figure, a comparison and a number"),
        ("dealrate>0.9", "Did you mean 'deal_rate'"),
        ("guards.hardcap==0", "Did you mean 'guards.hard_cap'"),
        ("deal_rate<90", "as 0.9 or as 90%"),
        ("change.deal_rate>0", "needs two cells"),
    ],
)
def test_an_assertion_that_could_mislead_is_refused_before_any_run(cli, tmp_path, text, message):
    done = cli(*SWEEP, "--assert", text)
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
