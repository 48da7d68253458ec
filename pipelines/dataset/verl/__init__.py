"""Reads rows that are in verl's format, from a file or from a user's function."""
