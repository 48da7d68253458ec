"""Looking after published releases: listing, comparing, verifying, and clearing leftovers."""
