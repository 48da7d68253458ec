"""Inputs: pinned, cut into chunks, and read as batches."""
