"""Runs a job on this machine, in bubblewrap."""

import json
import os
import platform
import selectors
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from rlprep_verl.sandbox.harness import DISK_BYTES, NOBODY
from rlprep_verl.sandbox.job import Job, Outcome, SandboxError, outcome_of

# Other installed packages stay hidden, since they may be the user's own or hold a benchmark.
_PACKAGES = ("numpy", "scipy", "sympy", "mpmath", "sortedcontainers")
# Each machine's audit number, and its numbers for the system calls that reach another process or
# hold memory beyond the limits: ptrace, process_vm_readv, process_vm_writev, mount, unshare,
# memfd_create, shmget, msgget, semget, add_key and keyctl.
_REFUSED_CALLS = {
    "x86_64": (0xC000003E, (101, 310, 311, 165, 272, 319, 29, 68, 64, 248, 250)),
    "aarch64": (0xC00000B7, (117, 270, 271, 40, 97, 279, 194, 186, 190, 217, 219)),
}
_REFUSED_ON_ALL = (425, 430, 438, 447)  # io_uring_setup, fsopen, pidfd_getfd and memfd_secret.


def run(job: Job) -> Outcome:
    name = os.environ.get("RLPREP_BWRAP") or "bwrap"
    if not (bwrap := shutil.which(name)):
        raise SandboxError(f"{name} was not found")
    if sys.platform != "linux" or platform.machine() not in _REFUSED_CALLS:
        raise SandboxError("it needs Linux on x86-64 or ARM64")
    _probe(bwrap)
    return _run(bwrap, job)


@cache
def _probe(bwrap: str) -> None:
    job = Job("assertions", ["one = 1"], "", '["", "assert one", "works"]', 10, 1024, 1 << 16)
    if _run(bwrap, job).output != "works":
        raise SandboxError("a right program failed in it, as on Linux before 5.14")


def _run(bwrap: str, job: Job) -> Outcome:
    with ExitStack() as stack:
        texts = (job.stdin.encode(errors="replace"), job.script(True).encode(), _seccomp_filter())
        stdin, script, rules = files = [stack.enter_context(TemporaryFile()) for _ in texts]
        for file, text in zip(files, texts, strict=True):
            file.write(text)
            file.seek(0)
        flags = ["--perms", "0444", "--file", str(script.fileno()), "/main.py"]
        flags += ["--seccomp", str(rules.fileno()), "--remount-ro", "/"]
        passed: list[IO[bytes]] = [script, rules]
        if is_root := os.getuid() == 0:
            # Root mounts the interpreter, which may be in its private home. The harness then
            # changes user, for which the namespace needs a second user, mapped from outside.
            (info, info_end), (block_end, block) = _pipe(stack), _pipe(stack)
            passed += [info_end, block_end]
            flags += ["--info-fd", str(info_end.fileno()), "--userns-block-fd"]
            flags += [str(block_end.fileno()), "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        python, view = _interpreter_and_flags()
        process = subprocess.Popen(
            [bwrap, *view, *flags, python, "-SsB", "/main.py"],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[file.fileno() for file in passed],
            env={},
            start_new_session=True,
        )
        stack.enter_context(process)
        stack.callback(_kill, process)
        if is_root:
            info_end.close()
            if started := info.read():
                for name in ("uid_map", "gid_map"):
                    path = Path("/proc", str(json.loads(started)["child-pid"]), name)
                    path.write_text(f"0 0 1\n{NOBODY} {NOBODY} 1\n")
            block.write(b"1")
        return _watch(process, job)


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    out, into = os.pipe()
    return stack.enter_context(os.fdopen(out, "rb")), stack.enter_context(os.fdopen(into, "wb", 0))


def _watch(process: "subprocess.Popen[bytes]", job: Job) -> Outcome:
    assert process.stdout
    deadline, output = time.monotonic() + job.wall_seconds, bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                # bubblewrap itself holds the pipe open until it exits.
                return outcome_of(process.wait(), output.decode(errors="replace"))
            output += chunk
            if len(output) > job.output_bytes:
                return Outcome(None)
    return outcome_of(-signal.SIGKILL, output.decode(errors="replace"))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@cache
def _interpreter_and_flags() -> tuple[str, list[str]]:
    """The interpreter behind any venv, and the flags that show it and little else."""
    home = Path(sys.base_prefix).resolve()
    python = home / "bin" / f"python{sys.version_info.major}.{sys.version_info.minor}"
    flags = ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
    flags += ["--cap-drop", "ALL", "--size", str(DISK_BYTES), "--perms", "1777", "--tmpfs", "/tmp"]
    # A folder that bubblewrap makes unasked is closed to other users.
    for parent in ("/dev", "/etc", "/usr", "/packages", *reversed(python.parents)):
        flags += ["--dir", str(parent)]
    flags += ["--chdir", "/tmp", "--symlink", "/tmp", "/dev/shm"]
    libraries = [top / name for top in (Path("/"), Path("/usr"), home) for name in ("lib", "lib64")]
    for path in dict.fromkeys([*libraries, Path("/etc/ld.so.cache"), python]):
        flags += ["--ro-bind-try", str(path), str(path)]
    for path in {path for folder in libraries for path in folder.glob("python*/*-packages")}:
        if not path.is_symlink():
            flags += ["--tmpfs", str(path), "--remount-ro", str(path)]
    for spec in filter(None, map(find_spec, _PACKAGES)):
        for folder in spec.submodule_search_locations or ():
            for suffix in ("", ".libs"):
                flags += ["--ro-bind-try", folder + suffix, f"/packages/{spec.name}{suffix}"]
    for device in ("/dev/null", "/dev/zero", "/dev/urandom"):
        flags += ["--dev-bind", device, device]
    # With no /proc, the loader has to be told where the interpreter and its libraries are.
    settings = {"LD_ORIGIN_PATH": str(python.parent), "LD_LIBRARY_PATH": str(home / "lib")}
    settings |= {"PYTHONPATH": "/packages", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    settings |= {"OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "HOME": "/tmp"}
    return str(python), flags + [word for pair in settings.items() for word in ("--setenv", *pair)]


def _seccomp_filter() -> bytes:
    """A seccomp program that refuses those calls, and every call of another architecture."""
    machine, calls = _REFUSED_CALLS[platform.machine()]
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    refuse, allow = (finish, 0, 0, 0x00050001), (finish, 0, 0, 0x7FFF0000)
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, machine), refuse]
    steps += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), refuse]
    for call in calls + _REFUSED_ON_ALL:
        steps += [(if_equal, 0, 1, call), refuse]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, allow])
