"""Reads a dataset's input files: finds them, cuts them into chunks and parses them as batches."""
