"""Reading which option a response chose, for the `choice` scorer."""
