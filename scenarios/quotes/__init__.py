"""What a quote desk reads: requests for quotes, and the desk's own file."""
