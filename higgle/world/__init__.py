"""The parties of a market, how they are wired together, and what drives them."""
