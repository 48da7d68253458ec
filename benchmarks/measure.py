"""Times a whole process, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.parts import tool

RLPREP = Path(sys.executable).with_name("rlprep")
VERL_PYTHON = tool("verl") / "bin/python"
PEERS = Path(__file__).with_name("peers")

# A child inherits its parent's peak memory, so a process as small as possible starts the real one.
_STARTER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(usage.ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    """The peak memory of the largest single process."""
    stdout: str


def measure(*command: str | Path) -> Run:
    """Run a command with an empty Hugging Face cache."""
    with tempfile.TemporaryDirectory() as home:
        peak = Path(home, "peak")
        os.sync()  # Otherwise this run would pay for flushing the previous run's writes.
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-ISc", _STARTER, peak, *command],
            env=os.environ | {"HF_HOME": home},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stderr}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, int(peak.read_text()) * unit / 1e6, done.stdout)
