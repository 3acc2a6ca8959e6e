"""Selling to a client that signs nothing: its words become signed acts, and replies words."""
