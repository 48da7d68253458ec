"""Checks of instructions that a program can verify, such as "use no commas"."""
