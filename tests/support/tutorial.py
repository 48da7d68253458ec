"""Follows `docs/tutorial.md` as a reader would, and compares each output with the page."""

import doctest
import os
import re
import shlex
import subprocess
from pathlib import Path

from tests.support.guides import blocks
from tests.support.in_process import Cli
from tests.support.parts import CHECKOUT, SCRIPTS

TUTORIAL = CHECKOUT / "docs" / "tutorial.md"
LEARN = "make learn"
"""This command needs PyTorch, so only `real/test_learning.py` runs it."""
_INSTALLS = ("python3 -m venv ", "source ", "pip install ")
# A prompt, the command with its continued lines, and the output up to the next prompt.
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def follow_tutorial(text: str, folder: Path, cli: Cli) -> list[str]:
    """Returns the arguments that the launch gives `python3`, which only records them here."""
    (recorder := folder / "bin" / "python3").parent.mkdir()
    recorder.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\" > launched\n")
    recorder.chmod(0o755)
    for language, title, body in blocks(text):
        if title:
            (folder / title).write_text(body)
        elif language == "console":
            assert body.startswith("$ "), f"No test runs this block:\n{body}"
            for command, shown in _COMMAND.findall(body):
                if command != LEARN:
                    check_shown(command, _run(command, folder, cli), shown)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(body, {}, TUTORIAL.name, None, None)
            report: list[str] = []
            doctest.DocTestRunner(verbose=False).run(session, out=report.append)
            assert not report, "".join(report)
        else:
            is_install = all(line.startswith(_INSTALLS) for line in body.splitlines())
            assert is_install, f"No test runs this block:\n{body}"
    return (folder / "launched").read_text().splitlines()


def shown_for(command: str) -> str:
    bodies = (body for _, _, body in blocks(TUTORIAL.read_text()))
    return dict(pair for body in bodies for pair in _COMMAND.findall(body))[command]


def check_shown(command: str, printed: str, shown: str) -> None:
    is_shown = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
    assert is_shown, f"`{command}` printed:\n{printed}\nThe page shows:\n{shown}"


def _run(command: str, folder: Path, cli: Cli) -> str:
    """A plain `rlprep` command runs in this process, which is faster. A shell runs the others."""
    if command.startswith("rlprep ") and not re.search(r"[<>|&$;]", command):
        result = cli(*shlex.split(command)[1:])
        assert result.code == 0, result.stderr
        return result.stdout
    env = {**os.environ, "PATH": f"{folder / 'bin'}:{SCRIPTS}:{os.environ['PATH']}"}
    shell = ["bash", "-c", command]
    done = subprocess.run(shell, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout
