"""The ways in to a served supplier. Each module's `serve` runs one, and gives its HTTP routes."""
