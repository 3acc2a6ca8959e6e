"""Pay in USDC from the buyer's own wallet. Most modules here need the extra `wallet`."""
