"""The make targets that a user types."""

import shutil
import subprocess
import sys

import pytest

from tests.support.parts import CHECKOUT

MAKE = ["make", "--old-file=.venv/.runnable"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
AWKWARD = """a b 'c' "d" $HOME $(shell touch made) `touch made`; #e %f \\g *"""


@pytest.fixture
def make(tmp_path):
    """Make, in a folder where `rlprep` only prints its arguments."""
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    shutil.copytree(CHECKOUT / "requirements", tmp_path / "requirements")
    scripts = tmp_path / ".venv" / "bin"
    scripts.mkdir(parents=True)
    (scripts / "python").symlink_to(sys.executable)
    (scripts / "rlprep").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    (scripts / "rlprep").chmod(0o755)
    yield lambda *words: subprocess.run([*MAKE, *words], cwd=tmp_path, text=True, **PIPES)
    assert not (tmp_path / "made").exists()


def test_a_bare_make_prints_help(make):
    result = make()
    assert result.returncode == 0
    assert all(f"make {target}" in result.stdout for target in ("demo", "preprocess", "test"))


@pytest.mark.parametrize(
    ("words", "locks"),
    [
        *((words, {"run"}) for words in (["demo"], ["serve"], ["preprocess", "DATASET=x"])),
        *(([target], {"run", "dev"}) for target in ("test", "lint", "install")),
    ],
)
def test_only_the_targets_for_development_install_its_tools(words, locks):
    command = ["make", "--dry-run", "--always-make", *words]
    plan = subprocess.run(command, cwd=CHECKOUT, text=True, check=True, **PIPES).stdout
    assert {lock for lock in ("run", "dev") if f"requirements/{lock}.txt" in plan} == locks


def test_preprocess_without_a_dataset_prints_its_usage(make):
    assert "usage: make preprocess DATASET=" in make("preprocess").stderr


def test_user_text_reaches_rlprep_verbatim(make):
    result = make("preprocess", *(f"{name}={AWKWARD}" for name in ("DATASET", "FROM", "STORE")))
    words = ["build", AWKWARD, "--prefect", f"--store={AWKWARD}", f"--from={AWKWARD}"]
    assert result.stdout.splitlines() == words


def test_args_is_split_into_words_and_never_expanded(make):
    result = make("preprocess", "DATASET=x", "ARGS=--name 'a b' $HOME * \"$(shell touch made)\"")
    assert result.stdout.splitlines()[3:] == ["--name", "a b", "$HOME", "*", "$(shell touch made)"]


@pytest.mark.parametrize(("value", "flag"), [("1", "--direct"), ("0", "--prefect")])
def test_direct_chooses_the_engine(make, value, flag):
    assert make("demo", f"DIRECT={value}").stdout.splitlines()[-1] == flag
