import json

import pytest


@pytest.fixture
def ask(cli):
    """A command's JSON. It must exit with `status`."""

    def run(*arguments, status=0):
        done = cli(*arguments, "--json")
        assert done.exit_code == status, done.output
        return json.loads(done.stdout)

    return run
