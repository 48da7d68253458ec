"""A script in verl's style, rewritten to define its function without doing its work.

Such a script keeps its function and constants under `if __name__ == "__main__"`, among lines that
parse arguments, download and upload.
"""

import ast
from collections.abc import Iterable

_DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
_ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign


def as_module(script: ast.Module) -> ast.Module:
    body = list(script.body)
    for block in filter(_is_main, script.body):
        body.remove(block)
        body += [new for old in getattr(block, "body", ()) for new in _without_work(old)]
        body += getattr(block, "orelse", ())
    used = {node.id for each in body for node in ast.walk(each) if isinstance(node, ast.Name)}
    # verl's scripts import verl only to upload, and it is seldom installed beside rlprep.
    body = [
        _tried(each, "ModuleNotFoundError", [ast.Pass()]) if _is_idle_import(each, used) else each
        for each in body
    ]
    return ast.fix_missing_locations(ast.Module(body, type_ignores=[]))


def bound_names(node: ast.AST) -> set[str]:
    """The variables that this code sets or changes in place, outside functions."""
    match node:
        case ast.FunctionDef() | ast.ClassDef() | ast.Lambda() | ast.comprehension():
            return set()
        case (
            ast.Name(id=name, ctx=ast.Store())
            | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
            | ast.Call(func=ast.Attribute(ast.Name(id=name), "append" | "extend" | "update"))
        ):
            return {name}
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def _is_main(statement: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in tests


def _without_work(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, _DEFINITIONS):
        return [statement]
    # What a skipped line would have changed is unset: a stale value would give wrong rows.
    unset = _unsetting(bound_names(statement))
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement))
    if isinstance(statement, _ASSIGNMENTS) and not has_call:
        return [_tried(statement, "NameError", unset or [ast.Pass()])]
    return unset


def _unsetting(names: Iterable[str]) -> list[ast.stmt]:
    return ast.parse("\n".join(f"globals().pop({name!r}, None)" for name in names)).body


def _is_idle_import(statement: ast.stmt, used: set[str]) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    names = {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    is_directive = getattr(statement, "module", None) == "__future__"
    return not (is_directive or names & {"*", "SOURCE", "process_fn", "make_map_fn", *used})


def _tried(statement: ast.stmt, error: str, otherwise: list[ast.stmt]) -> ast.stmt:
    handler = ast.ExceptHandler(ast.Name(error, ast.Load()), None, otherwise)
    return ast.copy_location(ast.Try([statement], [handler], [], []), statement)
