"""Files for a user to start from: a recipe, a source file, or a scorer's package."""
