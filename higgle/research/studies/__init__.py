"""The experiments: sweeps, tournaments, exploit searches, rehearsals and bundled studies."""
