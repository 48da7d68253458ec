"""Counts the tokens of a prompt as verl does, without importing transformers."""
