"""A state folder: one SQLite database that any number of processes may share."""
