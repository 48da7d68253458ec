"""Finds the loops that only make one row of each example, and so mean what `map` means."""

import ast
import copy
from collections.abc import Iterator

_LEAVES = ast.Break | ast.Continue | ast.Return | ast.Yield | ast.Await | ast.AugAssign


def row_names(target: ast.expr) -> list[str]:
    """The names of the example, and of its index if it has one."""
    match target:
        case ast.Name(id=example):
            return [example]
        case ast.Tuple(elts=[ast.Name(id=index), ast.Name(id=example)]) if index != example:
            return [example, index]
    return []


def skips_blank_lines(test: ast.expr, target: ast.expr) -> bool:
    """Whether the test is `line.strip()`, which every line that holds a row passes."""
    return isinstance(target, ast.Name) and ast.unparse(test) == f"{target.id}.strip()"


def collecting_loops(body: list[ast.stmt]) -> Iterator[tuple[ast.For, str]]:
    """Each loop that fills a new list with `rows.append(...)`, with the list's name."""
    for place, statement in enumerate(body):
        match statement:
            case ast.Assign([ast.Name(id=name)], ast.List(elts=[])):
                loop = _first_use(body[place + 1 :], name)
                if isinstance(loop, ast.For) and (turn := _turn(loop)):
                    work, call = turn
                    parts = [loop.iter, *work, *call.args]
                    is_used = any(_mentions(part, name) for part in parts)
                    if ast.unparse(call.func) == f"{name}.append" and not is_used:
                        yield loop, name


def written_to(loop: ast.For) -> str | None:
    """The file's variable, if each turn ends with `file.write(json.dumps(...) + "\\n")`."""
    match _turn(loop):
        case work, ast.Call(ast.Attribute(ast.Name(id=file), "write"), [text]) if _dumped(text):
            return None if any(_mentions(part, file) for part in work) else file
    return None


def as_function(loop: ast.For) -> ast.FunctionDef:
    """A function `__each__` that gives what one turn of the loop appends or writes."""
    [function] = ast.parse(f"def __each__({', '.join(row_names(loop.target))}): pass").body
    turn = _turn(copy.deepcopy(loop))
    assert isinstance(function, ast.FunctionDef)
    assert turn
    work, call = turn
    row = _dumped(call.args[0]) if written_to(loop) else call.args[0]
    function.body = [*work, ast.copy_location(ast.Return(row), call)]
    return ast.copy_location(function, loop)


def _turn(loop: ast.For) -> tuple[list[ast.stmt], ast.Call] | None:
    """The loop's statements and its closing call, if every row gets as far as that call."""
    body = loop.body
    match body:
        case [ast.If(test, inner, [])] if skips_blank_lines(test, loop.target):
            body = inner
        case [ast.If(ast.UnaryOp(ast.Not(), test), [ast.Continue()], []), *rest]:
            body = rest if skips_blank_lines(test, loop.target) else body
    body = _with_one_write(body)
    leaves = any(isinstance(node, _LEAVES) for part in body for node in ast.walk(part))
    match body:
        case [*work, ast.Expr(ast.Call(_, [_]) as call)] if not (leaves or loop.orelse):
            return (work, call) if row_names(loop.target) else None
    return None


def _with_one_write(body: list[ast.stmt]) -> list[ast.stmt]:
    """The same statements, with a row and its line end written in one call if they took two."""
    match body:
        case [
            *work,
            ast.Expr(ast.Call(callee, [first, *rest])),
            ast.Expr(ast.Call(write, [ast.Constant("\n")])),
        ]:
            name, file = ast.unparse(callee), ast.unparse(rest[0]) if rest else ""
            if name == "json.dump" and ast.unparse(write) == f"{file}.write":
                first = ast.Call(ast.parse("json.dumps", mode="eval").body, [first], [])
            elif name != ast.unparse(write) or not name.endswith(".write"):
                return body
            text = ast.BinOp(first, ast.Add(), ast.Constant("\n"))
            return [*work, ast.Expr(ast.copy_location(ast.Call(write, [text], []), body[-1]))]
    return body


def _dumped(text: ast.expr) -> ast.expr | None:
    match text:
        case ast.BinOp(ast.Call(callee, [row]), ast.Add(), ast.Constant("\n")):
            return row if ast.unparse(callee) == "json.dumps" else None
    return None


def _first_use(body: list[ast.stmt], name: str) -> ast.stmt | None:
    first = next((statement for statement in body if _mentions(statement, name)), None)
    return _first_use(first.body, name) if isinstance(first, ast.With) else first


def _mentions(code: ast.AST, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(code))
