"""Builds and runs the Docker image without Docker: with buildah, as root, in a chroot."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from tests.support.parts import tool

IMAGE = "localhost/rlprep"
_BASE = "localhost/base"
_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_BASE_ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "PIP_BREAK_SYSTEM_PACKAGES": "1",
    "PIP_CERT": _CERTIFICATES,
    "PIP_DEFAULT_TIMEOUT": "120",
    "SSL_CERT_FILE": _CERTIFICATES,
    "UV_HTTP_RETRIES": "6",
    "UV_HTTP_TIMEOUT": "120",
}
# Only a hang should reach this, however loaded the machine is.
_SECONDS = 1200

Words = Sequence[str | Path]


class Engine(ExitStack):
    """Runs everything in namespaces of its own, whose end takes every process and mount along."""

    def __init__(self, folder: Path, keeper: int) -> None:
        super().__init__()
        self.folder = folder
        self.memory = folder / "memory"
        """For all that is large. Only the engine's programs see what it holds."""
        spaces = f"/proc/{keeper}/ns"
        self._enter = ["nsenter", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        # With no driver named, buildah takes overlay if it can, and else vfs, which copies layers.
        places = (f"--root={self.memory}/images", f"--runroot={self.memory}/state")
        self._buildah = ["buildah", *places]

    def start(self, words: Words, **options: Any) -> subprocess.Popen[str]:
        """Start a program of this machine. It lasts no longer than the engine."""
        options.setdefault("env", {**os.environ, "TMPDIR": str(self.memory)})
        options |= {"stdin": subprocess.DEVNULL, "start_new_session": True, "text": True}
        return self.enter_context(subprocess.Popen([*self._enter, *words], **options))

    def run(self, words: Words, **options: Any) -> subprocess.CompletedProcess[str]:
        process = self.start(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        stdout, stderr = process.communicate(timeout=_SECONDS)
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def output(self, words: Words, **options: Any) -> str:
        result = self.run(words, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def buildah(self, *words: str | Path) -> str:
        return self.output([*self._buildah, *words]).strip()

    def build(self, context: str, dockerfile: str, args: Mapping[str, str]) -> None:
        """Build as compose's `build` says, on the stand-in for Python's image."""
        base = self.buildah("from", "scratch")
        self.buildah("add", base, tool("base") / "root.tar", "/")
        self.buildah("config", *_flags("env", _BASE_ENV), base)
        self.buildah("commit", "--rm", base, _BASE)
        # The machine may reach its package index through a proxy with a certificate of its own.
        trusted = os.environ.get("SSL_CERT_FILE", _CERTIFICATES)
        self.buildah(
            "bud",
            "--isolation=chroot",
            "--pull-never",
            f"--volume={trusted}:{_CERTIFICATES}:ro",
            *_flags("build-arg", {**args, "BASE": _BASE}),
            f"--file={Path(context, dockerfile)}",
            f"--tag={IMAGE}",
            context,
        )

    def container(self, env: Mapping[str, str], *flags: str) -> Words:
        """Make a container of the image, and return the words that run a command in it."""
        name = self.buildah("from", "--pull-never", IMAGE)
        return [*self._buildah, "run", "--isolation=chroot", *_flags("env", env), *flags, name]


def _flags(flag: str, values: Mapping[str, str]) -> list[str]:
    return [f"--{flag}={name}={value}" for name, value in values.items()]


@contextmanager
def container_engine() -> Iterator[Engine]:
    if os.geteuid() != 0 or not shutil.which("buildah"):
        pytest.fail(
            "The Docker image is built with buildah, which needs root on Debian: run `make"
            " test-all` there as root. To leave these tests out, pass pytest"
            " -k 'not in_the_image'.",
            pytrace=False,
        )
    # The namespaces' first process ends with its input, so it ends even if pytest is killed.
    keep = ["unshare", "--mount-proc", "--pid", "--kill-child", "sh", "-c", "echo; cat; exit"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        # Not under pytest's folder, which only its owner may enter, and which outlasts the run.
        tempfile.TemporaryDirectory(prefix="rlprep-image-") as folder,
        subprocess.Popen(keep, **pipes) as keeper,
        Engine(Path(folder), keeper.pid) as engine,
    ):
        try:
            if not keeper.stdout.readline():
                pytest.fail("Root may not make namespaces here: it needs CAP_SYS_ADMIN.", False)
            engine.folder.chmod(0o755)
            engine.memory.mkdir()
            engine.output(["mount", "--types=tmpfs", "tmpfs", engine.memory])
            yield engine
        finally:
            keeper.stdin.close()
