"""The web console, where operators inspect deals and rule on them."""
