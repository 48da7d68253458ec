"""A real Ray cluster of two nodes on loopback, each with its own folders."""

import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.processes import child
from tests.support.service import eventually

NODES = ("head", "second")


@dataclass(frozen=True)
class Ray:
    folder: Path
    token: str

    @property
    def address(self) -> str:
        return (self.folder / "address").read_text()

    @property
    def env(self) -> dict[str, str]:
        """For every process that starts or joins Ray."""
        return {
            "HOME": str(self.folder / "home"),
            "RAY_AUTH_TOKEN": self.token,
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps it on loopback, on Linux too.
            "RAY_USAGE_STATS_ENABLED": "0",
        }

    def logs(self) -> str:
        files = (file for file in self.folder.glob("*/session_2*/logs/**/*") if file.is_file())
        return "\n".join(file.read_text(errors="replace") for file in files)


@contextmanager
def serve_ray(env: Mapping[str, str], python: str | Path = sys.executable) -> Iterator[Ray]:
    """Each node has one CPU, and its name in `$NODE`."""
    # The paths of Ray's sockets would be too long under pytest's own folders.
    with TemporaryDirectory(prefix="ray", dir="/tmp") as name:
        folder = Path(name)
        ray = Ray(folder, secrets.token_hex(32))
        (folder / "home").mkdir()
        # Without this file, Ray asks the clouds' metadata addresses where it runs.
        (folder / "home" / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        command = [str(python), "-P", str(Path(__file__).with_name("ray_nodes.py")), name, *NODES]
        env = {**os.environ, **env, **ray.env, "TMPDIR": name}
        with child(command, cwd=folder, env=env) as process:
            eventually(lambda: (folder / "address").exists() or process.poll() is not None)
            assert process.poll() is None, "Ray did not start."
            yield ray
