"""Symbolic comparison. It can take for ever, so only worker processes import it."""
