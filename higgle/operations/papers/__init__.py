"""The papers of a purchase: an order for each supplier, and the buyer's comparison of bids."""
