"""A population of opponents, in families whose members are drawn from the run's seed."""
