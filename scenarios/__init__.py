"""What users write: scenario files and price lists."""
