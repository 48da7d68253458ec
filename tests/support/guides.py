"""Follows a guide in `.agents/skills` as a reader would, installing the packages it makes."""

import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tests.support.parts import CHECKOUT, SCRIPTS

SKILLS = CHECKOUT / ".agents" / "skills"


def blocks(text: str) -> list[tuple[str, str, str]]:
    """The language, the title (or "") and the body of each fenced code block."""
    return re.findall(r"(?ms)^```(\w+)(?: title=(\S+))?\n(.*?)^```", text)


def install(package: Path, site: Path) -> None:
    command = [SCRIPTS / "uv", "pip", "install", "--python", sys.executable, "--target", site]
    alone = ["--no-deps", "--no-build-isolation", "--offline", "--no-cache"]
    subprocess.run([*command, *alone, package], check=True)


def run_tests(package: Path) -> None:
    # Other packages' plugins take seconds to import.
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", package]
    subprocess.run(command, cwd=package, check=True)


def follow(guide: str, folder: Path, cli: Callable | None = None) -> list[str]:
    """Saves each titled block and runs each command. Returns what `rlprep` printed.

    Packages are installed in `folder/site`.
    """
    printed = []
    for language, title, body in blocks((SKILLS / guide / "SKILL.md").read_text()):
        if title:
            (folder / title).write_text(body)
            continue
        assert language == "sh", f"No test runs this block:\n{body}"
        for line in body.splitlines():
            match shlex.split(line):
                case ["rlprep", *arguments] if cli:
                    result = cli(*arguments)
                    assert result.code == 0, result.stderr
                    printed.append(result.stdout)
                case ["pip", "install", package]:
                    install(folder / package, folder / "site")
                case ["pytest", package]:
                    run_tests(folder / package)
                case _:
                    raise AssertionError(f"No test runs {line}")
    return printed
