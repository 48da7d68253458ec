"""A user's own scorers: naming them, trying them, and handing them to a run."""
