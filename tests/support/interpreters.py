"""Runs scripts in the environments that can't share ours: verl's, and an old `datasets`."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from tests.support.parts import tool
from tests.support.processes import child

# Libraries print to stdout as they please, so the script's answer travels in a file.
_CALL_MAIN = """
import json, pathlib, runpy, sys
request = json.loads(pathlib.Path("request.json").read_text())
answer = pathlib.Path("answer.json").resolve()
answer.write_text(json.dumps(runpy.run_path(sys.argv[1])["main"](request)))
"""


@dataclass(frozen=True)
class Interpreter:
    python: Path

    def __call__(
        self,
        script: Path,
        request: object = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 600,
    ) -> Any:
        """Return the script's `main(request)`. Both go as JSON; paths become strings."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "request.json").write_text(json.dumps(request, default=os.fspath))
            with child(
                [self.python, "-c", _CALL_MAIN, script.resolve()],
                cwd=folder,
                # A fresh cache, or `datasets` could answer with what an earlier test loaded.
                env={**os.environ, "HF_HOME": str(folder / "huggingface"), **(env or {})},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ) as process:
                output, _ = process.communicate(timeout=timeout)
            if process.returncode:
                pytest.fail(f"{script.name} exited {process.returncode}:\n{output}", pytrace=False)
            return json.loads((folder / "answer.json").read_text())


@pytest.fixture(scope="session")
def verl() -> Interpreter:
    return Interpreter(tool("verl") / "bin" / "python")


@pytest.fixture(scope="session")
def datasets36() -> Interpreter:
    return Interpreter(tool("datasets36") / "bin" / "python")
