"""An MCP server that seats its client as a stored purchase's negotiator."""

from importlib.util import find_spec

NEEDS_EXTRA = "MCP needs an extra. In higgle's source folder, run: pip install '.[mcp]'"


def is_installed() -> bool:
    """Whether the SDK is there, and is not its first version, which has another interface."""
    return all(map(find_spec, ("mcp", "mcp_types")))


class Mistake(Exception):
    """A call that changed nothing. Its message is for the client, and says what to do instead."""
