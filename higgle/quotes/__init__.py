"""Wire the quote desk to its files, the store, the mail and the market."""
