"""Training data for verl."""
