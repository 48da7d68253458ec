"""Runs the command line inside the test's process, which saves its seconds of imports."""

from collections.abc import Callable
from pathlib import Path

import pytest

from tests.support.command import Result
from tests.support.upstream import gsm8k_repo, gsm8k_rows

Cli = Callable[..., Result]


@pytest.fixture
def quick_retries(monkeypatch: pytest.MonkeyPatch) -> None:
    """As many retries as ever, with no wait between them."""
    from rlprep.pipelines import runner

    monkeypatch.setattr(runner, "RETRY_DELAYS", (0.0,) * len(runner.RETRY_DELAYS))


@pytest.fixture
def cli(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
    quick_retries: None,
) -> Cli:
    """`rlprep`, run in `tmp_path`. So its default store is the `store` fixture."""
    from rlprep.flows.cli.main import run

    def call(*args: str | Path) -> Result:
        capsys.readouterr()
        code = run([str(arg) for arg in args])
        return Result(code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return call


@pytest.fixture
def store(tmp_path: Path) -> Path:
    return tmp_path / "rlprep-store"


@pytest.fixture
def gsm8k_copy(tmp_path: Path) -> Path:
    """A small local copy in GSM8K's layout: 6 training rows and a duplicate, and 2 test rows."""
    train = gsm8k_rows(6) + gsm8k_rows(1)
    return gsm8k_repo(tmp_path / "copy", train=train, test=gsm8k_rows(2, start=1000))
