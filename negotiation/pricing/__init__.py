"""Rules by which a supplier in a market sets its list price, period after period."""
