"""A simulator of agent-to-agent markets."""
