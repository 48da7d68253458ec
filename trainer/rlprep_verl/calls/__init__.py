"""Tool calls: reading them, and comparing them with a ground truth."""
