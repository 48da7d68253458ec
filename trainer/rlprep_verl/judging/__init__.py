"""Asking a model whether a response is right, for the `judge` scorer."""
