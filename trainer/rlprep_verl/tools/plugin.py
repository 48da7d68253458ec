"""Tells verl's config where this node keeps the tool's config. verl imports this as a plugin.

verl takes only a file's path for its tools, and the machine that prints the overrides can't know
where a node has installed this package.
"""

import os

from rlprep_verl.tools import CONFIG, CONFIG_VARIABLE

os.environ[CONFIG_VARIABLE] = str(CONFIG)
