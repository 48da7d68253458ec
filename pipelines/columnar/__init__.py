"""Fast operations on whole columns, in numpy and polars. They import nothing else of rlprep."""
