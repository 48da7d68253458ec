"""What every source's rows have in common: their shape, their identity and their self-check."""
