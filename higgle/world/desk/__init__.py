"""A supplier's quote desk, wired to its files, the store and the mail."""
