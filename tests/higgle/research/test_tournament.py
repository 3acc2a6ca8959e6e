import json

import pytest

import higgle

TOURNAMENT = ["tournament", "--out=out", "--runs=20", "--set=rounds=6"]

pytestmark = pytest.mark.usefixtures("in_process")


def test_buyers_are_ranked_over_all_mixes_and_equals_share_a_rank(cli):
    buyers = "conceder,linear,{kind: time-based, beta: 1},boulware"
    done = cli(*TOURNAMENT, "--buyers", buyers, "--suppliers=conceder,holder+conceder", "--json")
    ranking = json.loads(done.stdout)["ranking"]
    assert [(one["rank"], one["buyer"]) for one in ranking] == [
        (1, "boulware"),
        (2, "linear"),
        (2, "{kind: time-based, beta: 1}"),
        (4, "conceder"),
    ]
    best, second = ranking[:2]
    assert best["lead"] == pytest.approx(best["surplus_share"] - second["surplus_share"])
    assert 0 < best["lead_interval"][0] < best["lead"] < best["lead_interval"][1]
    mixed = higgle.Sweep("out").manifest.cells[1].scenario
    assert [one.negotiator.kind for one in mixed.suppliers] == ["holder", "conceder", "holder"]


def test_the_same_opponents_twice_do_not_narrow_the_interval(cli):
    def interval(mixes, out):
        done = cli(*TOURNAMENT, "--buyers=linear", f"--suppliers={mixes}", f"--out={out}", "--json")
        return json.loads(done.stdout)["ranking"][0]["surplus_share_interval"]

    assert interval("linear,time-based", "twice") == pytest.approx(interval("linear", "once"))


def test_the_table_shows_each_buyer_against_each_mix(cli):
    lines = cli(*TOURNAMENT, "--buyers=linear,micro", "--suppliers=holder,mixed").stdout.split("\n")
    heading = lines.index("surplus_share against each mix")
    assert lines[heading + 1].split() == ["buyer", "holder", "mixed"]
    assert [line.count("±") for line in lines[heading + 2 : heading + 4]] == [2, 2]


def test_a_mix_of_more_negotiators_than_suppliers_is_refused(cli):
    done = cli(*TOURNAMENT, "--suppliers=linear+micro+holder+walker")
    assert (done.exit_code, "too many for 3 suppliers" in done.stderr) == (2, True)
