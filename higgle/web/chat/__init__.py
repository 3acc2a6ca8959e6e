"""The page on which a person negotiates."""
