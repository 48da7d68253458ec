"""Telling a reworded copy of a problem from another problem that merely looks like it."""
