"""Counting the tokens of a prompt as verl does, without transformers."""
