"""Makes a source of the recipe keys that name columns, such as `question` and `answer`."""
