"""Stored orders: what people do to them, what higgle does by itself, and how they are shown."""
