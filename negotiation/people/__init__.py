"""A person in a negotiator's seat, and the agent that talks with them."""
