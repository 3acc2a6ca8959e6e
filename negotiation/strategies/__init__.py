"""The built-in negotiators."""
