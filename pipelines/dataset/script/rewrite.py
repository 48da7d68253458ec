"""Rewrites a script so that every call, import and statement asks the `Hooks` what to do."""

import ast
from typing import Any, cast

from rlprep.pipelines.dataset.script.calls import QUIET_NAMES
from rlprep.pipelines.dataset.script.loops import (
    as_function,
    collecting_loops,
    row_names,
    skips_blank_lines,
    written_to,
)

HOOKS = "__rlprep_hooks__"
_STOPS = ("exit", "quit", "error")
_FILE_TESTS = {"exists", "isfile", "isdir", "is_file", "is_dir"}
_JUMPS = ast.Break | ast.Continue | ast.Return | ast.Raise
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension


def is_main(statement: ast.AST) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in tests


def called_names(node: ast.AST) -> set[str]:
    callees = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {getattr(callee, "attr", None) or getattr(callee, "id", "") for callee in callees}


def changed_names(node: ast.AST) -> set[str]:
    """The variables that this code sets, outside functions."""
    match node:
        case _ if isinstance(node, _SCOPES):
            return set()
        case ast.Name(id=name, ctx=ast.Store()):
            return {name}
    return {name for child in ast.iter_child_nodes(node) for name in changed_names(child)}


def is_quiet(statement: ast.stmt) -> bool:
    """Whether it does nothing but report and set the variables that `changed_names` gives."""
    is_loop = isinstance(statement, ast.For | ast.While)
    for node in ast.walk(statement):
        match node:
            case ast.Return() | ast.FunctionDef() | ast.Delete():
                return False
            case ast.Break() | ast.Continue() if not is_loop:
                return False
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                return False
    raised = (called_names(node) for node in ast.walk(statement) if isinstance(node, ast.Raise))
    return called_names(statement) <= QUIET_NAMES.union(_STOPS, *raised)


def tolerant_import(statement: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
    """The same import, which leaves unknown whatever is not installed."""
    module = getattr(statement, "module", None)
    if module == "__future__" or statement.names[0].name == "*":
        return [statement]
    tried: list[ast.stmt] = []
    for alias in statement.names:
        name = alias.asname or alias.name.partition(".")[0]
        origin = f"{module}.{alias.name}" if module else alias.name if alias.asname else name
        one = ast.Import([alias])
        if isinstance(statement, ast.ImportFrom):
            one = ast.ImportFrom(module, [alias], statement.level)  # type: ignore[assignment]
        handler = f"{name} = {HOOKS}.missing(__error__, {statement.lineno}, {origin!r})"
        tried.append(_in_try(ast.copy_location(one, statement), "ModuleNotFoundError", handler))
    return tried


class Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.statements: list[tuple[bool, set[str]]] = []
        """For each statement, whether it is quiet, and the names that it calls."""
        self._is_in_class = False
        self._may_lack_imports = True
        self._collecting: dict[ast.For, str] = {}

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Import | ast.ImportFrom):
            return tolerant_import(node) if self._may_lack_imports else node
        if not isinstance(node, ast.stmt) or isinstance(node, ast.Global | ast.Nonlocal):
            return super().visit(node)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return self._definition(node)
        number, names = len(self.statements), sorted(changed_names(node))
        self.statements.append((is_quiet(node), called_names(node)))
        handler = " = ".join([*names, f"{HOOKS}.leave_out(__error__, {number})"])
        return _in_try(super().visit(node), f"{HOOKS}.UNRESOLVED", handler)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        for part in ("body", "orelse"):
            if isinstance(body := getattr(node, part, None), list):
                self._collecting |= dict(collecting_loops(body))
        return super().generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        name, file = self._collecting.get(node), written_to(node)
        if not (name or file) or self._is_in_class:
            return self.generic_visit(node)
        rows = f"{HOOKS}.each(__items__, __each__)"
        use = f"{name} = {rows}" if name else f"{HOOKS}.run.save({rows}, 'to_json', {file})"
        function = self._definition(as_function(node))
        items = self.visit(node.iter)
        node.iter = ast.Name("__items__", ast.Load())
        is_numbered = isinstance(node.target, ast.Tuple)
        [choice] = _parsed(f"if {HOOKS}.is_dataset(__items__ := 0, {is_numbered}): {use}", node)
        choice.test.args[0].value = items
        choice.body.insert(0, function)
        choice.orelse = [self.generic_visit(node)]
        return cast("ast.AST", choice)

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        loop = node.generators[0]
        names = row_names(loop.target)
        takes_all = all(skips_blank_lines(test, loop.target) for test in loop.ifs)
        is_plain = len(node.generators) == 1 and takes_all and self._is_movable(node)
        self.generic_visit(node)
        if not (names and is_plain):
            return node
        items, loop.iter = loop.iter, ast.Name("__items__", ast.Load())
        return _hook_call(
            "each", node, items, _lambda(names, node.elt), _lambda(["__items__"], node)
        )

    def _is_movable(self, node: ast.expr) -> bool:
        """Whether it means the same inside a lambda."""
        binds = any(isinstance(n, ast.NamedExpr | ast.Await | ast.Yield) for n in ast.walk(node))
        return not (self._is_in_class or binds or called_names(node) & {"super", "locals", "eval"})

    def _definition(self, node: ast.stmt) -> ast.AST:
        before, self._is_in_class = self._is_in_class, isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        self._is_in_class = before
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        is_call = isinstance(node.value, ast.Call)
        self.generic_visit(node)
        if is_call:
            node.value = _hook_call("discard", node, node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        line = ast.Constant(node.func.end_lineno)
        self.generic_visit(node)
        node.func = _hook_call("callee", node, node.func, line)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name("sys"), "argv", ast.Load()):
                return _hook_call("command_line", node)
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        is_movable = self._is_movable(node)
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                part.value = self.visit(part.value)
        # A file's name may be known though its folder is not.
        slashes = [
            n
            for n, p in enumerate(node.values)
            if isinstance(p, ast.Constant) and "/" in str(p.value)
        ]
        end = ast.JoinedStr(node.values[slashes[-1] :] if slashes else [])
        return _hook_call("text", node, _lambda([], node), _lambda([], end)) if is_movable else node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        # The script has its own plan for a missing package.
        before, self._may_lack_imports = self._may_lack_imports, False
        self.generic_visit(node)
        self._may_lack_imports = before
        passing = _in_try(node, f"{HOOKS}.ANY_REFUSAL", "raise").handlers
        node.handlers = passing + node.handlers
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        # A check that the script's own input exists is passed, since rlprep reads the input.
        if called_names(node.test) & _FILE_TESTS and _stops(node.body) != _stops(node.orelse):
            node.test = ast.Constant(_stops(node.orelse))
        only_adds = not node.orelse and not any(isinstance(n, _JUMPS) for n in ast.walk(node))
        self.generic_visit(node)
        match node.test:
            case ast.Compare(item, [ast.In()], [whole]) if only_adds:
                node.test = _hook_call("may_hold", node, item, whole)
        return node


def _stops(body: list[ast.stmt]) -> bool:
    if not (body and all(map(is_quiet, body[:-1]))):
        return False
    last = body[-1]
    is_call = isinstance(last, ast.Expr) and not called_names(last).isdisjoint(_STOPS)
    return is_call or isinstance(last, ast.Raise) or ast.unparse(last) == "return"


def _hook_call(method: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
    callee = ast.Attribute(ast.Name(HOOKS, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(callee, list(arguments), []), at)


def _in_try(statement: ast.stmt, error: str, handler: str) -> ast.Try:
    tried: ast.Try = _parsed(f"try: pass\nexcept {error} as __error__: {handler}", statement)[0]
    tried.body = [statement]
    return tried


def _parsed(code: str, at: ast.AST) -> list[Any]:
    for node in ast.walk(tree := ast.parse(code)):
        ast.copy_location(node, at)
    return tree.body


def _lambda(names: list[str], body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], list(map(ast.arg, names)), None, [], [], None, []), body)
