"""A disk that can run out of room: a small tmpfs, or where none can be mounted, a write limit."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PAGE = 4096


@dataclass(frozen=True)
class Disk:
    folder: Path
    is_tmpfs: bool

    @contextmanager
    def nearly_full(self, room: int) -> Iterator[int | None]:
        """Gives the limit on a file's size that a build must set, if the disk can't be filled."""
        if not self.is_tmpfs:
            yield room // 4  # A limit is for each file, so it must be smaller to be felt.
            return
        ballast = self.folder / "ballast"
        with ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.folder).free - room)
        try:
            yield None
        finally:
            ballast.unlink()


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[Disk]:
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    may_mount = sys.platform == "linux" and os.geteuid() == 0
    is_tmpfs = may_mount and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield Disk(folder, is_tmpfs)
    finally:
        if is_tmpfs:
            subprocess.run(["umount", folder], check=True)
