"""What a party says: who writes it, and which filter it meets."""
