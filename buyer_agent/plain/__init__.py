"""Buying from an agent that knows only words, through an interpreter that stands in for it."""
