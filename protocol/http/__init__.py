"""The plumbing that every HTTP app and client shares."""
