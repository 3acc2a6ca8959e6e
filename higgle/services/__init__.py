"""Each party as a process of its own, and the buyer's way to reach those that others run."""
