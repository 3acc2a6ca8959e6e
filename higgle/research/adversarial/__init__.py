"""Attacks on both sides, each beside an honest twin, played against the real agents."""
