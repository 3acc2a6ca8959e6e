"""Ways to move money."""
