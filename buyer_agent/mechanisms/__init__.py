"""The ways in which a purchase can reach an agreed offer."""
