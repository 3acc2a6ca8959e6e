"""Selling to an initiator that follows the A2CN specification, and knows no extension."""
