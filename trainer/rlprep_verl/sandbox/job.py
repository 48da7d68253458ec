"""One run of a script in a sandbox: what goes in, and what comes out."""

import signal
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rlprep_verl.sandbox.harness import READY

# A shell and bubblewrap add 128 to the signal's number, and Python negates it.
_OUT_OF_TIME = {code for end in (signal.SIGXCPU, signal.SIGKILL) for code in (128 + end, -end)}


class SandboxError(Exception):
    """The sandbox failed, so nothing is known about the program."""


class Job(NamedTuple):
    kind: str
    sources: list[str]
    function: str
    stdin: str
    cpu_seconds: int
    memory_mb: int
    output_bytes: int

    @property
    def wall_seconds(self) -> int:
        """Generous, because it is only for programs that wait, and the machine may be loaded."""
        return 10 * self.cpu_seconds + 10

    def script(self, is_bubblewrap: bool) -> str:
        """The harness and the response's code. The program can read it, so it holds no test."""
        modules = ("harness", "proxy", "checker") if self.kind == "assertions" else ("harness",)
        return (
            f"import sys\n{''.join(map(_loader, modules))}"
            f"harness.confine({self.cpu_seconds}, {self.memory_mb << 20}, {is_bubblewrap})\n"
            f"{modules[-1]}.{self.kind}({self.sources!a}, {self.function!a})\n"
        )


class Outcome(NamedTuple):
    output: str | None
    """It is None if the program failed or printed too much."""
    timed_out: bool = False


def outcome_of(code: int, output: str, complaint: str = "") -> Outcome:
    """The harness speaks before the program starts, so no program can fake a broken sandbox."""
    before, is_ready, after = output.partition(READY)
    if not is_ready:
        raise SandboxError(f"Python did not start ({(before + complaint).strip()[-400:] or code})")
    return Outcome(None if code else after, code in _OUT_OF_TIME)


@cache
def _loader(name: str) -> str:
    source = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    return (
        f"{name} = sys.modules['{__package__}.{name}'] = type(sys)('{name}')\n"
        f"exec({source!a}, vars({name}))\n"
    )
