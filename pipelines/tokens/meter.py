"""Counts the steps of a chat template as it runs, and stops it at a limit.

Jinja's sandbox keeps a template from Python's internals, but not from using all time and memory.
So each pass through a loop or a macro is charged for the code in it, and each operation for the
values that it reads and for what it may add to them. Steps don't depend on the machine's speed.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from rlprep.pipelines.tokens.cost import CHARS_PER_STEP, GROWERS, growth, size

_STEPS_PER_CALL = 5
# These take the same time for a value of any size.
_FREE = {"default", "d", "length", "count", "first", "last", "items", "defined", "undefined"}
_FREE |= {"none", "mapping", "iterable", "sequence", "boolean", "true", "false", "number"}
# Other filters may go through a text in Python, a character at a time.
_QUICK_ON_TEXT = {"trim", "string", "safe", "replace", "tojson", "lower", "upper", "indent"}
_TAKE_ITERATORS = {"join", "sum"}
JINJA_LOCALS = ("_loop_vars", "_block_vars")
"""Jinja hands a call its local variables under these names."""


class OutOfStepsError(Exception):
    pass


class _Budget(threading.local):
    left = 0


_budget = _Budget()


def allow(steps: int) -> None:
    """Set the steps that templates may take on this thread from now on."""
    _budget.left = steps


def spend(steps: int) -> None:
    _budget.left = left = _budget.left - abs(steps)
    if not left >= 0:
        raise OutOfStepsError


class MeteredEnvironment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, filters: dict[str, Callable[..., Any]], **options: Any) -> None:
        super().__init__(**options)
        self.filters.update(filters)
        for table in self.filters, self.tests:
            free = _FREE | {"string"} if table is self.tests else _FREE
            table.update({n: _charged(n, each) for n, each in table.items() if n not in free})
        self.filters.update(_pass=_pass, _read=_read)

    def metered(self, source: str) -> nodes.Node:
        """Parse a template, and add charges for what Jinja compiles to plain Python."""
        return _AddCharges().generic_visit(self.parse(source)).set_environment(self)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        spend(growth(operator, left, [right], _budget.left))
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(function, Macro):
            # The sandbox wraps `str.format`.
            owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
            named = [v for k, v in kwargs.items() if k not in JINJA_LOCALS]
            name = getattr(function, "__name__", "")
            if name in _TAKE_ITERATORS:
                args = _listed(args)
            if isinstance(owner, str | bytes | int | list | tuple):
                _charge(name, (owner, *args, *named))
            elif args or named:
                _charge(name, (*args, *named))
        return super().call(context, function, *args, **kwargs)


def _charged(name: str, function: Any) -> Callable[..., Any]:
    skipped = int(hasattr(function, "jinja_pass_arg"))
    is_slow = name not in _QUICK_ON_TEXT

    @wraps(function)
    def charged(*args: Any, **kwargs: Any) -> Any:
        if name in _TAKE_ITERATORS:
            args = _listed(args)
        if is_slow and isinstance(args[skipped], str):
            spend(len(args[skipped]))
        _charge(name, (*args[skipped:], *kwargs.values()))
        return function(*args, **kwargs)

    return charged


def _charge(name: str, values: Sequence[Any]) -> None:
    steps = _STEPS_PER_CALL
    for value in values:
        steps += len(value) // CHARS_PER_STEP if type(value) is str else size(value, _budget.left)
    spend(steps)
    if name in GROWERS:
        spend(growth(name, values[0], values[1:], _budget.left))


def _listed(values: Sequence[Any]) -> tuple[Any, ...]:
    """Turn the lazy results of filters such as `map` into lists, which can be measured."""
    return tuple(list(value) if isinstance(value, Iterator) else value for value in values)


# A filter that takes the context is never evaluated while the template is compiled.
@pass_context
def _pass(_: Context, steps: int) -> bool:
    spend(steps)
    return True


@pass_context
def _read(_: Context, value: Any, is_shallow: bool = False) -> Any:
    if type(value) is str:
        if len(value) >= CHARS_PER_STEP:
            spend(len(value) // CHARS_PER_STEP)
    elif is_shallow and isinstance(value, list):
        spend(len(value) // CHARS_PER_STEP)
    else:
        spend(size(value, _budget.left))
    return value


class _AddCharges(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        match node := super().generic_visit(node, *args, **kwargs):
            case nodes.For() | nodes.Macro() | nodes.CallBlock() | nodes.Block():
                node.body.insert(0, nodes.ExprStmt(_passing(node.body), lineno=node.lineno))
                if isinstance(node, nodes.For) and node.test:
                    node.test = nodes.And(_passing([node.test]), node.test, lineno=node.lineno)
            case nodes.And() | nodes.Or():
                pass
            case nodes.BinExpr():
                node.left, node.right = _reading(node.left), _reading(node.right)
            case nodes.Output() | nodes.Concat():
                node.nodes = [_reading(each) for each in node.nodes]
            case nodes.Tuple(ctx="load"):
                node.items = [_reading(each) for each in node.items]
            case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne", expr=nodes.Const())]):
                pass
            case nodes.Compare():
                node.expr = _reading(node.expr)
                for operand in node.ops:
                    operand.expr = _reading(operand.expr)
            case nodes.Getitem(arg=nodes.Slice()):
                node.node = through("_read", node.node, nodes.Const(True))
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args:
                node.dyn_args = through("list", node.dyn_args)
        return node


def _passing(body: Sequence[nodes.Node]) -> nodes.Expr:
    """A charge for one pass through this code, whichever of its branches is taken."""
    steps = 1
    for node in (each for top in body for each in (top, *top.find_all(nodes.Node))):
        text = getattr(node, "data", None) or getattr(node, "value", None)
        steps += 1 + (len(text) // CHARS_PER_STEP if isinstance(text, str) else 0)
    return through("_pass", nodes.Const(steps))


def _reading(value: nodes.Expr) -> nodes.Expr:
    """A constant is charged with its code, and a sum by its parts."""
    is_charged = isinstance(value, nodes.Const | nodes.TemplateData | nodes.Add | nodes.Concat)
    return value if is_charged else through("_read", value)


def through(name: str, value: nodes.Node, *args: nodes.Expr) -> nodes.Expr:
    """The node that passes a value through the filter of this name."""
    return nodes.Filter(value, name, list(args), [], None, None, lineno=value.lineno or 1)
