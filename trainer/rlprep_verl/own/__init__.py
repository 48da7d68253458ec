"""A user's own scorers, from a file or from an installed package."""
