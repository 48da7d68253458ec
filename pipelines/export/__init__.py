"""Handing a release to a trainer. Each trainer has a folder."""
