"""The report of a release: one HTML page that needs no script and no other file."""
