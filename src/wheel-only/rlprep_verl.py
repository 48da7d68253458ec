"""Loads the copy of `rlprep_verl` that rlprep's wheel keeps in a private folder.

The wheel of rlprep-verl installs a package of this name, which Python prefers to this module.
The two wheels thus share no file, and removing either leaves the other whole.
"""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_copy = Path(__file__).parent / "rlprep" / "_bundled" / "rlprep_verl" / "__init__.py"
_spec = spec_from_file_location(__name__, _copy)
assert _spec is not None
assert _spec.loader is not None
sys.modules[__name__] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
