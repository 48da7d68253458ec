"""What a row, a recipe and a manifest are."""
