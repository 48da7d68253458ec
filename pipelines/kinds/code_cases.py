"""Counts a code row's tests, and finds them in its prompt, without running anything."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What Python raises for a text that it can't compile."""
_FILE = "<tests>"
_CATCH_ALL = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")
# Examples are written in many notations, so names of arguments, brackets and quotes don't count.
_TOKEN = re.compile(r"\w+ ?=(?!=)|(-?\w+|[^\w\s,'\"`()\[\]])")
_MAX_GAP = 120
"""How many characters may lie between an example's input and its output."""

# Tests often hold escapes that Python warns about, such as "\d".
warnings.filterwarnings("ignore", module=_FILE)


class Case(NamedTuple):
    given: str
    expected: str
    times: float = 1
    """How often it runs. This is infinite in a loop whose length isn't written out."""

    def stands_in(self, prompt: str) -> bool:
        """`prompt` comes from `tokens`."""
        if self.times > 1 or (given := tokens(self.given)) not in prompt:
            return False
        gap = rf"(?:.{{0,{_MAX_GAP}}} )?"
        pattern = re.escape(given) + gap + re.escape(tokens(self.expected)[1:])
        return re.search(pattern, prompt) is not None


def tokens(text: str) -> str:
    return " ".join(["", *filter(None, _TOKEN.findall(text.lower())), ""])


def is_python(text: str) -> bool:
    try:
        compile(text, _FILE, "exec", dont_inherit=True)
    except PARSE_ERRORS:
        return False
    return True


def whole_program(solution: str, question: str) -> str:
    """A solution may be just the body of the function with which the question ends."""
    completed = f"{question.rstrip()}\n    {solution.lstrip()}"
    return completed if not is_python(solution) and is_python(completed) else solution


def cases_of(truth: str) -> set[Case]:
    """The distinct tests that can fail. A program that isn't Python raises `SyntaxError`."""
    tests = json.loads(truth)
    if programs := tests.get("assert_case"):
        return {case for program in programs for case in checks_in(program)}
    pairs = zip(tests.get("inputs", ()), tests.get("outputs", ()), strict=False)
    return {Case(str(given), str(expected)) for given, expected in pairs}


def checks_in(program: str) -> Iterator[Case]:
    """The checks at the top level, and in the functions and classes that it uses."""
    body = ast.parse(program, _FILE).body
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    unused = {node.name: node for node in body if isinstance(node, kinds)}
    reached = [node for node in body if not isinstance(node, kinds)]
    for statement in reached:
        yield from _checks(statement, 1)
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and node.id in unused:
                reached.append(unused.pop(node.id))
            elif isinstance(node, ast.Attribute) and node.attr == "main":  # It runs every test.
                reached += [unused.pop(name) for name in list(unused)]


def _checks(node: ast.AST, times: float) -> Iterator[Case]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Assert(test=test):
            if not _always_holds(test):
                yield _case(test, times)
            return
        case ast.Raise():
            yield Case(ast.unparse(node), f"line {node.lineno}", times)
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if "assert" in name:
            yield Case(" ".join(map(ast.unparse, node.args)), "", times)
        case ast.For(iter=ast.List(elts=items) | ast.Tuple(elts=items)):
            times = times * len(items) if items else 0
        case ast.For(iter=ast.Call(func=ast.Name(id="range"), args=[ast.Constant(int(count))])):
            times = times * count if count else 0
        case ast.For() | ast.While():
            times = math.inf
        case ast.Try(handlers=handlers) if any(
            not each.type or _CATCH_ALL.search(ast.unparse(each.type)) for each in handlers
        ) and not any(any(_checks(each, 1)) for each in handlers):
            children = [*node.orelse, *node.finalbody]
    for child in children if times else ():
        yield from _checks(child, times)


def _always_holds(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(elts=[_, *_]) | ast.List(elts=[_, *_]):
            return True
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(map(_always_holds, values))
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]) if ast.dump(left) == ast.dump(right):
            return True
    return not any(isinstance(node, ast.Name) for node in ast.walk(test))


def _case(test: ast.expr, times: float) -> Case:
    match test:
        case ast.Compare(ast.Call(args=args, keywords=named), [ast.Eq() | ast.Is()], [expected]):
            return Case(", ".join(map(ast.unparse, [*args, *named])), ast.unparse(expected), times)
    return Case(ast.unparse(test), "", times)
