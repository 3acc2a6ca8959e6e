"""Ways to carry a negotiation between two parties."""
