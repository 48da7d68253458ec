import subprocess
import sys

import pytest

FIRST_USE = """
import polars._dependencies
import {module}
assert type(polars._dependencies.numpy) is type(polars)
"""


@pytest.mark.slow
@pytest.mark.parametrize("module", ["rlprep.pipelines.build", "rlprep.pipelines.check.files"])
def test_polars_has_bound_numpy_before_any_thread_can_race_to_do_it(module):
    subprocess.run([sys.executable, "-c", FIRST_USE.format(module=module)], check=True)
