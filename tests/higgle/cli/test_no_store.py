import json

import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        "approvals list",
        "approvals show apr_1",
        "approvals approve apr_1",
        "audit verify",
        "audit export",
        "backup kept",
        "chat",
        "conversations list",
        "conversations link",
        "conversations revoke",
        "operators list",
        "operators remove purchasing",
        "orders cancel --reason typo",
        "payments",
        "quotes list",
        "quotes show quote_1",
        "reconcile",
        "replay deal_1",
        "resume",
        "resume deal_\udcff",
        "run --model stand-in --replay deal_1",
    ],
)
def test_a_mistyped_state_folder_is_named_and_not_made(cli, tmp_path, arguments):
    done = cli(*arguments.split(), "--state", "higgel")
    assert done.exit_code == 2
    assert "no store in higgel" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_served_suppliers_own_store_is_pointed_out(cli):
    cli("run", "--transport", "local", "--set", "rounds=2", "--state", "top/suppliers/mill-1")
    error = json.loads(cli("approvals", "list", "--state", "top", "--json").stdout)["error"]
    assert "top/suppliers/mill-1" in error
