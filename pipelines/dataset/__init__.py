"""From a recipe's keys to a member of a build: a source with its pinned input."""
