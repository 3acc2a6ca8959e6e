"""Suppliers from a CSV or xlsx price list, or from a purchase history."""
