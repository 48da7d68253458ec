"""Sampling a model on a release's rows, and scoring its responses. Start at `run.py`."""
