"""A buyer's lines, from a CSV file or a spreadsheet."""
