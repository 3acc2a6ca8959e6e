"""A check of somebody else's agent, directory or broker, by the code that a purchase uses."""
