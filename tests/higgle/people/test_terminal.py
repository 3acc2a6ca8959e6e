import shlex


def test_the_hint_for_going_on_works_with_another_state_folder(cli):
    cli("run", "vendor-rates", "--transport", "local", "--state", "my state")
    hint = cli("chat", "--state", "my state").output.rpartition("run: higgle ")[2]
    assert shlex.split(hint)[2:] == ["--state", "my state"]
    assert cli(*shlex.split(hint)).exit_code == 0
