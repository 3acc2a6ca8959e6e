import pytest

from higgle.cli.commands import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_loads_with_help_of_its_own(cli, name):
    shown = cli(name, "--help").stdout
    assert f"{name} [OPTIONS]" in shown
    # The stand-in that only lists the command has no option but --help.
    assert shown.count("\n  --") > 1 or "Commands:" in shown


def test_a_mistyped_command_gets_a_suggestion(cli):
    done = cli("swep")
    assert done.exit_code == 2
    assert "Did you mean 'sweep'" in done.stderr
