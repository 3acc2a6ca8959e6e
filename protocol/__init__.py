"""The rules of a negotiation, and how its messages travel."""
