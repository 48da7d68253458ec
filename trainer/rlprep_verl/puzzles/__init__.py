"""The puzzles of the package reasoning-gym: its checks, our guards on them, and its generators."""
