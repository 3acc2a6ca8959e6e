"""Gymnasium and PettingZoo environments, which step the one engine. They need the extra `rl`."""
