"""Looking after published releases: describing, comparing, verifying, copying and cleaning."""
