"""Runs a script that was written for verl without its work, to learn what it does to a row."""
