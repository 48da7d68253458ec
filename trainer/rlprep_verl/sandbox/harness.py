"""Runs inside the sandbox: sets the limits, and then starts the response's code.

It is sent as text, so it imports only the standard library. The response's code can read and
change all that is here, which gains it nothing: no expected value and no verdict is in its process.
"""

from __future__ import annotations

import builtins
import os
import resource
import site
import sys

TYPE_CHECKING = False  # Importing `typing` would slow down every test.
if TYPE_CHECKING:
    from typing import Any

READY = "<rlprep sandbox ready>\n"
NOBODY = 65534
DISK_BYTES = 64 << 20
_STACK_BYTES = 256 << 20
_PROCESSES = 16
_USUAL_NAMES = ("typing", "collections", "itertools", "functools", "heapq", "bisect", "math")
_USUAL_MODULES = ("string", "re", "sys", "random", "operator", "copy", "json")


def confine(seconds: int, memory: int, is_bubblewrap: bool) -> None:
    """Give up root, take on the limits, and tell the caller that the sandbox works."""
    if is_bubblewrap:
        if os.getuid() == 0:  # The limit on processes doesn't hold for root.
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        os.closerange(3, 1024)
        resource.setrlimit(resource.RLIMIT_NPROC, (_PROCESSES, _PROCESSES))
    for limit, soft, hard in (
        (resource.RLIMIT_CPU, seconds, seconds + 1),
        (resource.RLIMIT_AS, memory, memory),
        (resource.RLIMIT_FSIZE, DISK_BYTES, DISK_BYTES),
        (resource.RLIMIT_NOFILE, 256, 256),
        (resource.RLIMIT_CORE, 0, 0),
        (resource.RLIMIT_STACK, _STACK_BYTES, sys.maxsize),
    ):
        if (most := resource.getrlimit(limit)[1]) != resource.RLIM_INFINITY:
            soft, hard = min(soft, most), min(hard, most)
        resource.setrlimit(limit, (soft, resource.RLIM_INFINITY if hard == sys.maxsize else hard))
    del sys.path[0]  # The program may be able to write modules to the script's folder.
    site.setquit()
    getattr(sys, "set_int_max_str_digits", int)(0)
    os.write(1, READY.encode())
    silence(2)


def silence(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)


def new_main(name: str) -> dict[str, Any]:
    sys.modules["__main__"] = sys.modules[name] = module = type(sys)(name)
    return vars(module)


def load(sources: list[str]) -> dict[str, Any]:
    """Run the code as an imported module, with the names that LeetCode gives without an import."""
    names = new_main("solution")
    for module in map(__import__, _USUAL_NAMES):
        public = getattr(module, "__all__", dir(module))
        names.update({key: getattr(module, key) for key in public if not hasattr(builtins, key)})
    names.update({name: __import__(name) for name in _USUAL_NAMES + _USUAL_MODULES})
    for source in sources:
        exec(compile(source, "solution.py", "exec", dont_inherit=True), names)
    return names


def stdin(sources: list[str], _: str) -> None:
    names = new_main("__main__")
    for source in sources:
        exec(compile(source, "solution.py", "exec", dont_inherit=True), names)


def function(sources: list[str], name: str) -> None:
    import json

    arguments = [json.loads(line) for line in sys.stdin if line.strip()]
    with os.fdopen(os.dup(1), "w") as result:
        silence(1)
        names = load(sources)
        is_method = hasattr(names.get("Solution"), name)
        called = getattr(names["Solution"](), name) if is_method else names[name]
        json.dump(called(*arguments), result, default=lambda array: array.tolist())
