"""`trainer/`, installed alone, inside real verl."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.parts import CHECKOUT, SCRIPTS

SCRIPT = Path(__file__).with_name("trainer_in_verl.py")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = [SCRIPTS / "uv", "pip", "install", "--python", sys.executable, "--target", folder]
    alone = ["--no-deps", "--no-build-isolation", "--offline", "--no-cache"]
    subprocess.run([*install, *alone, CHECKOUT / "trainer"], check=True)
    return folder


@pytest.fixture(scope="module")
def seen(verl, site):
    return verl(SCRIPT, {"first_import": "verl"}, env={"PYTHONPATH": str(site)})


def test_importing_verl_registers_grpo_clip(seen, site):
    assert Path(seen["file"]).is_relative_to(site)


@pytest.mark.parametrize("module", ["rlprep_verl", "rlprep_verl.grpo_clip"])
def test_grpo_clip_is_registered_when_we_are_imported_first(verl, site, module):
    seen = verl(SCRIPT, {"first_import": module}, env={"PYTHONPATH": str(site)})
    assert Path(seen["file"]).is_relative_to(site)


@pytest.mark.parametrize(
    ("setting", "right", "wrong"),
    [
        ("grpo", 7.875, -0.125),
        ("wide", 7.875, -0.125),
        ("default", 5, -0.125),
        ("dataclass", 5, -0.125),
        ("tight", 0.1, -0.1),
        ("unscaled", 63 / 64, -1 / 64),
    ],
)
def test_advantages_are_those_of_grpo_within_the_clip(seen, setting, right, wrong):
    assert seen["advantages"][setting] == pytest.approx([right, 0, wrong, 0], abs=1e-3)


def test_a_clip_of_zero_is_refused(seen):
    assert seen["advantages"]["zero"] == "algorithm.advantage_clip must be above 0, not 0.0."


def test_symbolic_answers_are_scored_in_verls_environment(seen):
    assert seen["stock"]["symbolic"] == [1, 0]


def test_verls_own_scores_are_brought_between_zero_and_one(seen):
    assert [seen["stock"][case] for case in ("right", "wrong")] == [[1, 0], [0, 0]]


def test_code_goes_to_verls_sandbox_under_a_deadline(seen):
    assert seen["stock"]["sandbox_got"] == ["stub", None, 64, "program", "tests"]
    assert [seen["stock"][case] for case in ("code", "stuck")] == [[0.5, 0], [0, 1]]


def test_a_row_that_verl_cannot_score_either_raises(seen):
    assert "verl has none either" in seen["stock"]["unknown"]
    assert "gave NaN" in seen["stock"]["nan"]
