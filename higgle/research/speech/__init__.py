"""What agents said, and how it compares with what the log knows."""
