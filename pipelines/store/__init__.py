"""The store: files that are created once and never changed, and the releases made of them."""
