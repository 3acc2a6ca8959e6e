"""One seller: its floor, its stock and its side of each negotiation."""
