"""Locates the files of a dataset: on the Hub, in a folder, at a URL or in a release."""
