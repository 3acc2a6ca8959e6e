"""A deal after both sides are bound: its deliveries, what is due, and how it ends."""
