"""Variables that a plugin or a child process must not find in its environment."""

import os

CHAIN_URL = "HIGGLE_CHAIN_URL"
WALLET_KEY = "HIGGLE_WALLET_KEY"

_withheld: dict[str, str] = {}


def withhold() -> None:
    """Take them out of `os.environ`. Call it before anybody else's code or program runs."""
    for name in (CHAIN_URL, WALLET_KEY):
        if (value := os.environ.pop(name, None)) is not None:
            _withheld[name] = value


def whole_environment() -> dict[str, str]:
    """With what was withheld, unless it has been set again since."""
    return _withheld | dict(os.environ)
