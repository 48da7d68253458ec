"""Handing a release to a trainer: overrides for verl, and files for the others and for SFT."""
