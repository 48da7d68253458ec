"""Comparison of mathematical answers. It can take long, so only worker processes import it."""
