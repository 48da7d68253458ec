"""A scorer of a user's own, as a file with a test. Its folder also installs as a package."""

import re
from string import Template

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds import kind_for

_PROJECT = """\
# Optional. After `pip install` of this folder on every node, a recipe can say `scorer: $name`.
[project]
name = "$module"
version = "0.1.0"
requires-python = ">=3.10"
# It imports rlprep_verl, which comes with rlprep, or on the trainer from rlprep's trainer/ folder.
dependencies = []

[project.entry-points."rlprep_verl.scorers"]
$name = "$module:score"

[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
only-include = ["$module.py"]

[tool.pytest.ini_options]
pythonpath = ["."]
"""

_SCORER = '''\
"""A recipe chooses this scorer with `scorer: path/to/$module.py:score`."""

from collections.abc import Mapping
from typing import Any

from rlprep_verl import Grade


def score(response: str, ground_truth: str, extra_info: Mapping[str, Any]) -> Grade:
    """From 0 to 1. A structured ground truth, and `extra_info["meta"]`, are JSON text.

    For another range, give the recipe a `score_range`. verl's signature and dict work too.
    An exception stops the training run, so give 0 for whatever a model may write.
    """
    _, marker, tail = response.rpartition("Answer:")
    answer = tail.strip()
    is_right = answer.casefold() == ground_truth.strip().casefold()
    return Grade(float(bool(answer) and is_right), format_ok=bool(marker), answer=answer)
'''

_TEST = """\
import pytest

from $module import score


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("It lies on the Tiber. Answer: Rome", 1),
        ("Answer: Paris", 0),
        ("Answer: Rome or Paris", 0),
        ("", 0),
    ],
)
def test_only_the_right_answer_is_rewarded(response, expected):
    assert score(response, "Rome", {}).score == expected


def test_a_missed_format_is_reported():
    assert not score("Rome", "Rome", {}).format_ok
"""


def module_name(name: str) -> str:
    """With the suffix, no name can hide another module, such as `json`."""
    return f"{name.lower().replace('-', '_')}_scorer"


def reward_files(name: str) -> dict[str, str]:
    """The folder's files, by their names."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise UsageError(
            f"{name!r} can't name a scorer: use a letter, then letters, digits, _ or -."
        )
    if not kind_for(name).is_own:
        raise UsageError(f"The scorer {name!r} is built in, and can't be replaced. Choose another.")
    module = module_name(name)
    texts = {"pyproject.toml": _PROJECT, f"{module}.py": _SCORER, f"test_{module}.py": _TEST}
    return {file: Template(t).substitute(name=name, module=module) for file, t in texts.items()}
