"""The experiments: tournaments, exploit searches, rehearsals and bundled studies."""
