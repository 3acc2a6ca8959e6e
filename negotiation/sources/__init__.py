"""Reasons quoted from the user's own contract terms, policies and past deals."""
