"""How each file format is parsed into batches of rows."""
