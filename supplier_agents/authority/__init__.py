"""What a seller's agent may do alone, what needs a person, and how much of either is left."""
