"""Processes that run what may never end, so that it can be killed."""
