import json
from pathlib import Path

import pytest

import higgle

LEAGUE = ("league", "--runs=8", "--set=rounds=3", "--field=boulware,conceder")


def played(cli, *arguments):
    done = cli(*LEAGUE, *arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def column(table, name):
    return {row["negotiator"]: row[name] for row in table}


def test_each_seat_is_ranked_by_its_own_share_and_equals_share_a_rank(cli, in_process):
    twin = "{kind: time-based, beta: 3}"
    found = played(cli, "--with", twin, "--out=out")
    for seat in ("buyers", "suppliers"):
        assert column(found[seat], "rank") == {"boulware": 1, "conceder": 2, twin: 2}
    runs = higgle.Sweep("out").table("runs").to_pylist()
    own = [run for run in runs if run["suppliers.*.negotiator"] == "boulware"]
    profit = sum(run["total_minor"] - run["winner_cost_minor"] for run in own if run["deal"])
    possible = sum(max(run["value_minor"] - run["lowest_cost_minor"], 0) for run in own)
    best = found["suppliers"][0]
    assert (len(own), best["share"]) == (3 * 8, pytest.approx(profit / possible))
    assert best["deal_rate"] == pytest.approx(sum(run["deal"] for run in own) / len(own))
    assert best["share_interval"][0] < best["share"] < best["share_interval"][1]


def test_a_plugin_that_crashes_loses_its_own_games_and_changes_no_other_figure(
    cli, in_process, plugin
):
    broken, sound = plugin("raise ValueError('oops')", "broken"), plugin("pass", "sound")
    clean = played(cli, "--with", sound)
    found = played(cli, "--with", sound, "--with", broken)
    for seat in ("buyers", "suppliers"):
        for figure in ("share", "deal_rate"):
            expected = column(clean[seat], figure) | {broken: 0}
            assert column(found[seat], figure) == pytest.approx(expected)
    blamed = {(one["negotiator"], one["seat"]): one["games"] for one in found["failures"]}
    assert blamed == {(broken, "buyer"): 4 * 8, (broken, "supplier"): 3 * 8}


def test_an_opponents_crash_against_one_negotiator_is_left_out_for_all(cli, in_process, plugin):
    picky = plugin("assert view.round < 2 or view.their_offers[1].worth_minor < 7000, 'too eager'")
    clean, found = played(cli), played(cli, "--with-supplier", picky)
    assert column(found["buyers"], "share") == pytest.approx(column(clean["buyers"], "share"))
    against = column(found["suppliers"], "against")[picky]
    assert against["boulware"] > against["conceder"] == 0
    assert picky not in column(found["buyers"], "rank")


def test_the_table_shows_a_crash_with_its_cause_and_a_way_to_replay_it(cli, in_process, plugin):
    said = cli(*LEAGUE, "--with-buyer", plugin("1 / 0"), "--out=out").stdout
    assert "as buyer, failed in 16 games" in said
    assert "negotiator_error: ZeroDivisionError" in said
    assert "ZeroDivisionError" in cli(*said.splitlines()[-1].split()[1:]).stdout


def test_a_plugin_that_times_out_throughout_its_trial_is_left_out_of_that_seat(
    cli, in_process, plugin
):
    slow = plugin("""
        from negotiation.view import NegotiatorFailure
        if view.side == "supplier":
            raise NegotiatorFailure("timeout", "Too slow.")
    """)
    found = played(cli, "--with", slow)
    assert column(found["suppliers"], "rank")[slow] is None
    assert slow not in found["buyers"][0]["against"]
    assert column(found["buyers"], "share")[slow] > 0
    assert [(one["seat"], one["cause"]) for one in found["failures"]] == [("supplier", "timeout")]


def test_it_resumes_in_a_folder_and_keeps_nothing_without_one(cli, in_process):
    unkept = played(cli)
    assert (unkept["out"], list(Path().iterdir())) == (None, [])
    played(cli, "--out=out")
    max(Path("out/runs").iterdir()).unlink()
    in_process.clear()
    assert (played(cli, "--out=out"), len(in_process)) == (unkept | {"out": "out"}, 1)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--set=mechanism=sealed-bid", "no haggling"),
        ("--set=buyer.negotiator=linear", "Enter it with --with"),
        ("--with=person", "cannot wait for a person"),
        ("--with=absent.py:Mine", "absent.py"),
    ],
)
def test_a_league_that_cannot_be_played_is_refused(cli, argument, message):
    done = cli(*LEAGUE, argument)
    assert (done.exit_code, message in done.stderr) == (2, True)
