"""The former name of `rlprep.pipelines.prompts`.

This folder has no `__init__.py`, so that a user's own `pipelines` package takes precedence.
"""

import sys

from rlprep.pipelines import prompts

sys.modules[__name__] = prompts
