"""A stored quote, as the command line and the console show it and rule on it."""
