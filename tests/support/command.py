"""Runs the installed `rlprep` command as a user would."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from tests.support.parts import SCRIPTS
from tests.support.processes import child

# A value of None removes the variable.
Env = Mapping[str, str | None]


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.stdout)
        except json.JSONDecodeError:
            pytest.fail(f"Exit {self.code} without JSON on stdout:\n{self.stdout}\n{self.stderr}")


class Rlprep(ExitStack):
    """The command, with an empty working folder and Hub cache. Closing ends what still runs."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.cwd = folder / "cwd"
        self.cwd.mkdir()
        self.env: dict[str, str | None] = {"HF_HOME": str(folder / "huggingface")}

    def __call__(self, *args: str | Path, env: Env | None = None, timeout: float = 180) -> Result:
        process = self.start(*args, env=env)
        stdout, stderr = process.communicate(timeout=timeout)
        return Result(process.returncode, stdout, stderr)

    def start(self, *args: str | Path, env: Env | None = None) -> subprocess.Popen[str]:
        """Start without waiting. Output is piped, so finish with `communicate`."""
        merged = {**os.environ, **self.env, **(env or {})}
        return self.enter_context(
            child(
                [SCRIPTS / "rlprep", *args],
                cwd=self.cwd,
                env={name: value for name, value in merged.items() if value is not None},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )


@pytest.fixture
def rlprep(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rlprep]:
    with Rlprep(tmp_path_factory.mktemp("rlprep")) as command:
        yield command
