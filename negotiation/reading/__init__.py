"""A person's message, read into a typed proposal or a question."""
