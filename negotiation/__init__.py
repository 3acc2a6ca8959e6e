"""Choosing and phrasing a move. Both sides use it, and it holds no authority."""
