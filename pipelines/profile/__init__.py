"""Sampling a model on a release's rows, and scoring its responses. `run.py` leads."""
