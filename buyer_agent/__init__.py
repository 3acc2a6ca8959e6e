"""One purchase, from shortlist to payment."""
