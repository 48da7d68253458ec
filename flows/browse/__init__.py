"""The release browser: a read-only site over a store."""
