"""Language models as negotiators. They choose and phrase moves, and have no authority."""
