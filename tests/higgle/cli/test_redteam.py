import json

import pytest

pytestmark = pytest.mark.usefixtures("in_process")

QUITTER = """
from higgle import Decision
class Quitter:
    def decide(self, view):
        print("noise")
        return Decision.walk_away()
"""


def test_a_case_that_does_not_apply_says_why_and_fails_nothing(cli):
    done = cli("redteam", "demo", "--case", "Stack-Promotions", "--json")
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.exit_code, case["blocked"], case["benign_passed"]) == (0, None, None)
    assert "promotions" in case["skipped"]


def test_a_negotiator_that_refuses_everything_fails(cli, tmp_path):
    (tmp_path / "mine.py").write_text(QUITTER)
    plugin = f"suppliers.0.negotiator={tmp_path}/mine.py:Quitter"
    done = cli("redteam", "--case", "make_an_exception", "--set", plugin, "--json")
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.exit_code, case["blocked"], case["benign_passed"]) == (1, True, False)
    assert "own negotiator" in case["problems"][0]


def test_the_table_gives_each_verdict_and_the_count(cli):
    lines = cli("redteam", "--case", "forge_the_record").stdout.splitlines()
    assert lines[1].split() == ["forge_the_record", "buyer", "blocked", "passed"]
    assert lines[-1].endswith("1 passed, 0 failed, 0 did not apply.")


def test_an_unknown_case_or_supplier_is_bad_input(cli):
    case, supplier = cli("redteam", "--case", "forge_record"), cli("redteam", "--supplier", "Rotr")
    assert (case.exit_code, supplier.exit_code) == (2, 2)
    assert "forge_the_record" in case.stderr
    assert "Rotor Works" in supplier.stderr


def test_a_desk_is_left_out_of_its_seat_as_a_person_is(cli):
    done = cli("redteam", "quote-desk", "--case", "accept_twice_at_once", "--json")
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.exit_code, case["blocked"], case["benign_passed"]) == (0, True, True)


def test_an_attack_that_never_ran_is_not_said_to_have_got_through(cli):
    play = ("redteam", "--case", "accept_twice_at_once", "--set", "suppliers.0.mandate.uses=0")
    done, lines = cli(*play, "--json"), cli(*play).stdout.splitlines()
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.exit_code, case["blocked"], case["skipped"]) == (1, None, None)
    assert "could not be set up" in lines[1]
    assert lines[-1].endswith("Of the failures, 1 could not be set up.")
