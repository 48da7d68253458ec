"""Finds the loops that only make one row of each example, and so mean what `map` means."""

import ast
import copy
from collections.abc import Iterator
from itertools import pairwise

_LEAVES = ast.Break | ast.Continue | ast.Return | ast.Yield | ast.Await | ast.AugAssign


def row_names(target: ast.expr) -> list[str]:
    """The names of the example, and of its index if it has one."""
    match target:
        case ast.Name(id=example):
            return [example]
        case ast.Tuple(elts=[ast.Name(id=index), ast.Name(id=example)]) if index != example:
            return [example, index]
    return []


def collecting_loops(body: list[ast.stmt]) -> Iterator[tuple[ast.For, str]]:
    """Each loop that follows `rows = []` and ends with `rows.append(...)`, with that name."""
    for pair in pairwise(body):
        match pair:
            case (
                ast.Assign([ast.Name(id=name)], ast.List(elts=[])),
                ast.For(body=[*work, ast.Expr(ast.Call(callee, [row]))], orelse=[]) as loop,
            ) if ast.unparse(callee) == f"{name}.append" and row_names(loop.target):
                nodes = [node for part in [*work, row] for node in ast.walk(part)]
                if not any(
                    isinstance(node, _LEAVES) or getattr(node, "id", "") == name for node in nodes
                ):
                    yield loop, name


def as_function(loop: ast.For) -> ast.FunctionDef:
    """A function `__each__` that gives what one turn of a collecting loop appends."""
    [function] = ast.parse(f"def __each__({', '.join(row_names(loop.target))}): pass").body
    *work, last = copy.deepcopy(loop.body)
    assert isinstance(function, ast.FunctionDef)
    assert isinstance(last, ast.Expr)
    assert isinstance(last.value, ast.Call)
    function.body = [*work, ast.copy_location(ast.Return(last.value.args[0]), last)]
    return ast.copy_location(function, loop)
