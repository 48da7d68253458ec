"""Runs inside the sandbox: runs one `assert_case`, apart from the response's code."""

import ast
import builtins
import collections
import ctypes
import json
import math
import os
import signal
import sys
import typing
from typing import Any

from rlprep_verl.sandbox.harness import new_main, silence
from rlprep_verl.sandbox.proxy import Response

_PR_SET_DUMPABLE = 4


def assertions(sources: list[str], _: str) -> None:
    """Write the caller's token if the test passes, and the cause after it if the test is broken."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # Hides this process's memory.
    response = Response(sources)
    # The test and the token are read only now, so the forked process has no copy of them.
    prefix, test, token = json.load(sys.stdin)
    verdict = os.dup(1)
    silence(0, 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    failure = ""
    try:
        _run(prefix, test, response)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):  # As `unittest.main` ends.
            failure = type(error).__name__ if response.was_asked else repr(error)
    if not response.was_asked:
        os.write(verdict, f"{token}{failure or 'it ran to its end'}".encode())
    elif not failure:
        os.write(verdict, token.encode())
    response.end()
    os._exit(0)


def _run(prefix: str, test: str, response: Response) -> None:
    class Names(dict[str, Any]):
        def __missing__(self, name: str) -> Any:
            return response.ask("name", name)

    known = Names(vars(builtins), isclose=math.isclose, inf=math.inf)
    for module in (typing, collections):
        known.update({name: getattr(module, name) for name in module.__all__})
    names = new_main("__main__")
    names["__builtins__"] = known
    helpers, tree = ast.parse(prefix), ast.parse(test)
    helpers.body = [node for node in helpers.body if not _is_stub(node)]
    exec(compile(helpers, "prefix.py", "exec"), names)
    nodes = list(ast.walk(tree))
    free = _free_names(nodes) - names.keys() - known.keys()
    owners = [node.value for node in nodes if isinstance(node, ast.Attribute)]
    for name in free & {owner.id for owner in owners if isinstance(owner, ast.Name)}:
        if name in ("np", "numpy", *getattr(sys, "stdlib_module_names", ("math",))):
            known[name] = __import__("numpy" if name == "np" else name)
            free.remove(name)
    if not free:
        # The function under test has a builtin's name, as in `assert sum(10, 15) == 6`.
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        inner = [call for call in calls if sum(node in calls for node in ast.walk(call)) == 1]
        first = min(inner, key=lambda call: (call.lineno, call.col_offset), default=None)
        known.pop(getattr(first and first.func, "id", ""), None)
    if "unittest" in prefix + test:
        _fail_with_unittest(response)
    exec(compile(tree, "test.py", "exec"), names)


def _fail_with_unittest(response: Response) -> None:
    """A runner only records a failure, so `unittest.main(exit=False)` would pass any program."""
    from unittest import TestResult

    def stop(result: TestResult) -> None:
        if response.was_asked and not result.wasSuccessful():
            os._exit(1)

    TestResult.stopTestRun = stop  # type: ignore[method-assign, assignment]


def _is_stub(node: ast.AST) -> bool:
    """Whether it defines a function or a class that is left for the response to write."""
    if isinstance(node, ast.ClassDef):
        methods = [part for part in node.body if isinstance(part, ast.FunctionDef)]
        return bool(methods) and all(map(_is_stub, methods))
    return isinstance(node, ast.FunctionDef) and all(
        isinstance(part, (ast.Pass, ast.Raise, ast.Import, ast.ImportFrom))
        or (isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant))
        for part in node.body
    )


def _free_names(nodes: list[ast.AST]) -> set[str]:
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {getattr(node, "asname", None) or getattr(node, "name", "") for node in nodes}
    return {name.id for name in names} - bound
