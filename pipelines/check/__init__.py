"""Examining anyone's parquet files for what would go wrong in verl. Start at `files.py`."""
