"""The `rlprep` command."""
