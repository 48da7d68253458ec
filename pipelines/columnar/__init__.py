"""Fast operations on whole columns, in numpy and polars. These import nothing else of ours."""
