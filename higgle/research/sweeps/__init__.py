"""A sweep's grid, its job for the runner, and its stored results."""
