"""Fast operations on whole columns, in numpy and polars. They import nothing else of rlprep."""

import numpy as np
import polars as pl

# Polars binds numpy at its first use, and fails if two threads make that first use at once.
pl.Series(np.zeros(1))
