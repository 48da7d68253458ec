"""Sources that users define: by a recipe, by a file of code, or by rows in verl's format."""
