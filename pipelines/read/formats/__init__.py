"""Parses each supported file format into batches of rows."""
