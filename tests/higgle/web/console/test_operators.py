import json

import pytest
from typer.testing import CliRunner

from higgle.cli import app
from higgle.store.store import Store
from higgle.web.console.operators import Operators, authenticate

PASSWORD = "crème brûlée at noon"


@pytest.fixture
def run(tmp_path):
    def invoke(*arguments, typed=PASSWORD):
        line = [*arguments, "--state", str(tmp_path)]
        return CliRunner().invoke(app, line, input=typed + "\r\n", catch_exceptions=False)

    return invoke


def listed(run):
    return json.loads(run("operators", "list", "--json").stdout)


def sign_in(folder, name, password):
    with Store(folder) as store:
        return authenticate(Operators(store).find(name), password)


def test_operators_are_added_listed_and_removed(run):
    run("operators", "add", "Desk One", "--role", "Approver", "--role", "finance")
    run("operators", "add", "guest")
    assert listed(run) == [
        {"name": "Desk One", "roles": ["approver", "finance"]},
        {"name": "guest", "roles": ["viewer"]},
    ]
    run("operators", "remove", "desk one")
    assert [one["name"] for one in listed(run)] == ["guest"]


def test_only_a_hash_is_kept_and_only_its_owner_can_read_it(run, tmp_path):
    run("operators", "add", "one")
    file = tmp_path / "higgle.sqlite"
    assert file.stat().st_mode & 0o777 == 0o600
    assert b"$argon2id$" in file.read_bytes()
    assert b"noon" not in file.read_bytes()


def test_a_password_matches_however_its_accents_are_encoded(run, tmp_path):
    run("operators", "add", "one")
    assert sign_in(tmp_path, "One", PASSWORD.replace("è", "e\u0300")).name == "one"


def test_a_new_password_replaces_the_old(run, tmp_path):
    run("operators", "add", "one")
    run("operators", "password", "one", typed="a different password")
    assert sign_in(tmp_path, "one", PASSWORD) is None
    assert sign_in(tmp_path, "one", "a different password") is not None


@pytest.mark.parametrize(
    ("arguments", "typed", "message"),
    [
        (["add", "ONE"], PASSWORD, "already an operator"),
        (["add", " "], PASSWORD, "1 to 64 characters"),
        (["add", "two"], "short", "12 to"),
        (["add", "two"], "\ufeff" + PASSWORD, "cannot be typed"),
        (["add", "two", "--role", "veiwer"], PASSWORD, "viewer and approver"),
        (["remove", "two"], "", "no operator 'two'"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(run, arguments, typed, message):
    run("operators", "add", "one")
    refused = run("operators", *arguments, typed=typed)
    assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert listed(run) == [{"name": "one", "roles": ["viewer"]}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--public-url", "http://approvals.example"], "passwords would cross the network"),
        (["--public-url", "https://approvals.example/console"], "Drop /console"),
        (["--webhook", "http://127.0.0.1:1/"], "HIGGLE_WEBHOOK_SECRET"),
    ],
)
def test_the_console_refuses_to_start_unsafely(run, monkeypatch, arguments, message):
    monkeypatch.setattr("higgle.services.json_logging.log_as_json", lambda *_: None)
    refused = run("serve", "console", "--port", "0", *arguments)
    assert (refused.exit_code, message in refused.stderr) == (2, True)
