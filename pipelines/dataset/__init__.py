"""Turns a recipe into the members of a build, each a source with its pinned input."""
