"""Tells a reworded copy of a problem from a different problem that merely looks like it."""
