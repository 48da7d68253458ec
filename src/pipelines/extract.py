"""The former name of `rlprep.pipelines.extract`.

This folder has no `__init__.py`, so that a user's own `pipelines` package takes precedence.
"""

import sys

from rlprep.pipelines import extract

sys.modules[__name__] = extract
