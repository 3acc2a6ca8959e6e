"""Many purchases, and what can be learnt from them."""
