"""Answers whether a release would teach the right thing. It changes nothing."""
