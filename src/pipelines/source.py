"""The former name of `rlprep.pipelines.source`.

This folder has no `__init__.py`, so that a user's own `pipelines` package takes precedence.
"""

import sys

from rlprep.pipelines import source

sys.modules[__name__] = source
