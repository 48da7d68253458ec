"""Runs the code of a response where it can do no harm."""
