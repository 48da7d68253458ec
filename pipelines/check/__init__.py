"""Examining anyone's parquet files for what would go wrong in verl. `files.py` is the way in."""
