"""Who gets which lines of an order: the cheapest award, and why it is that one."""
